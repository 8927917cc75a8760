from sdml.sources.records.fields import RecordReader as Reading

__all__ = ["Reading"]
