"""Background tasks on the Interactions API."""

from earsight.tasks.manager import TaskManager
from earsight.tasks.table import TaskChanged
from earsight.tasks.tools import task_tools

__all__ = ["TaskChanged", "TaskManager", "task_tools"]
