"""The table of what the agents' hooks remember of each driver's conversation."""

from crossagent.model.reminders import Conversation
from crossagent.store.tables import Table

_KEPT = 200


class Conversations(Table[Conversation]):
    """The records of the conversations that were last active."""

    def replace(self, seen: Conversation | None, record: Conversation) -> bool:
        """Store a record and return true, unless another process has changed it since it was `seen`."""
        with self._database.transaction():
            if self.get(record.id) != seen:
                return False
            self.delete(record.id)  # so that the order of the rows is that of their last use
            self.put(record)
            latest = f"SELECT rowid FROM conversations ORDER BY rowid DESC LIMIT {_KEPT}"
            self._database.query(f"DELETE FROM conversations WHERE rowid NOT IN ({latest})")
        return True
