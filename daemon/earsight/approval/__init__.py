"""Asking the wearer."""

from earsight.approval.approvals import ApprovalClosed, ApprovalOpened, Approvals, Request

__all__ = ["ApprovalClosed", "ApprovalOpened", "Approvals", "Request"]
