"""Riding out a service's passing faults."""

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential


def retrying(fault: type[Exception]) -> Retrying:
    """Three tries in 3 s. Fetches resume where they stopped, so a longer outage is left to the next run."""
    return Retrying(
        retry=retry_if_exception_type(fault),
        stop=stop_after_attempt(3),
        wait=wait_exponential(),
        reraise=True,
    )
