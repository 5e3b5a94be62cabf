"""Background tasks on the Interactions API."""

from earsight.tasks.desk import Desk
from earsight.tasks.ledger import TaskChanged
from earsight.tasks.tools import task_tools

__all__ = ["Desk", "TaskChanged", "task_tools"]
