"""Running tasks in a worker process, so that the web server stays light and responsive."""

from modelkit.jobs.queue import Job, JobError, Queue

__all__ = ["Job", "JobError", "Queue"]
