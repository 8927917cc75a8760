"""The Lists page."""

from flask import Blueprint

routes = Blueprint("lists", __name__)
