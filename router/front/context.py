"""What we work with while we handle one event."""

from __future__ import annotations

from router.front.config import FIRM_MODES, MODES
from router.front.disk import BasicDisk
from router.front.memory import MAX_ENTRIES, is_known, tools_only
from router.front.store import add_bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.facts.live import LiveFacts
    from router.front.analysis import Place
    from router.front.config import Config
    from router.front.events import Reply
    from router.front.hosts.base import Host
    from router.front.memory import Memory
    from router.front.request import Request
    from router.model.config import Route
    from router.model.memory import Cursor, Listing, LogRecord
    from router.model.sets import Mode


class Context:
    """The request, the config and our memory, with the reply and the log records that we are building."""

    __slots__ = (
        "_facts",
        "_listing_read",
        "_notices",
        "_place",
        "config",
        "disk",
        "host",
        "memory",
        "records",
        "reply",
        "request",
    )  # fmt: skip

    def __init__(self, request: Request, config: Config, host: Host, memory: Memory, reply: Reply) -> None:
        self.request = request
        self.config = config
        self.host = host
        self.memory = memory
        self.disk = BasicDisk(request.environment("PATH"))
        self._place: Place | None = None
        self.reply = reply
        self.records: list[LogRecord] = []
        self._notices: list[str] = []
        self._listing_read: tuple[Listing, Cursor] | None = None
        self._facts: LiveFacts | None = None

    @property
    def now(self) -> float:
        return self.request.clock.now

    @property
    def facts(self) -> LiveFacts:
        """What the policy needs beyond this context, such as the host's settings. It loads the back."""
        if self._facts is None:
            from router.facts.live import LiveFacts

            view = self.host.view(self.request, self.config)
            self._facts = LiveFacts(self.request, self.config, view, self.memory, self)
        return self._facts

    @facts.setter
    def facts(self, facts: LiveFacts) -> None:
        self._facts = facts

    @property
    def place(self) -> Place:
        """Where the caller is, as the classifier needs to know it."""
        request = self.request
        if self._place is None or self._place.cwd != request.cwd:
            from router.front.analysis import Place  # The end of an ordinary call doesn't need it.

            self._place = Place(
                cwd=request.cwd,
                project=request.folders.project,
                home=request.folders.home,
                is_host_scratch=lambda path: self.host.is_scratch(path, request),
                temp_dirs=request.folders.temp_dirs,
                programs=self.config.programs,
                is_system=lambda work: self.facts.reaches_a_system(work),
                shell=self.host.shell(request),
                sed_dialect=self.disk.sed_dialect,
                is_in_worktree=self._is_in_worktree,
            )
        return self._place

    def _is_in_worktree(self, path: str) -> bool:
        from router.front.checkouts import is_in_project  # Only a path in a temp folder needs it.

        return is_in_project(path, self.request.folders.project, self.disk)

    def mode(self, route: Route | None) -> Mode:
        """Return the mode by which a route is decided, or the top-level mode when there is no route.

        A rewrite starts out as a redirect, so its mode is "enforce" here. `engine.rewriting` does the rest.
        """
        mode = self.written_mode(route)
        if mode == "rewrite" or (mode == "strict" and not self.host.abilities.allows_repeated_denials):
            return "enforce"
        return mode

    def written_mode(self, route: Route | None) -> Mode:
        """Return the mode that the config gives a route, or that the environment puts in its place."""
        mode = self.config.mode_of(route)
        forced = self.request.environment("TOOL_ROUTER_MODE").strip().lower()
        if mode in FIRM_MODES and forced in ("enforce", "strict", "rewrite"):
            return mode  # Whoever asks for more enforcement doesn't mean to soften a firm rule.
        for known_mode in MODES:
            if known_mode == forced:
                mode = known_mode
        return mode

    def log(self, record: LogRecord) -> None:
        caller = self.request.caller
        common: LogRecord = {
            "t": round(self.now, 3),
            "event": record["event"],
            "session": caller.session,
            "agent": caller.agent,
        }
        self.records.append(common | record)

    def tell_once(self, notice: str) -> None:
        """Tell the user something that they have not been told in this project before."""
        if self.mode(None) in ("off", "shadow"):
            return
        if add_bounded(self.memory.health["notices"], notice, MAX_ENTRIES):
            self._notices.append(notice)

    def note_listing(self, listing: Listing, cursor: Cursor) -> None:
        """Note that the agent's tool list was read up to `cursor`, so that `commit` keeps it."""
        self._listing_read = listing, cursor

    def commit(self) -> bool:
        """Store what has changed in memory, and return whether that worked."""
        self.request.clock.check()  # The host drops an answer that comes too late, so it must leave no trace.
        if self._listing_read:
            self._keep_listing(*self._listing_read)
            self._listing_read = None
        is_stored = self.memory.store.commit()
        if is_stored:
            # If we could not remember having told the user, we would tell them again on every call.
            self.reply.notices += self._notices
        return is_stored

    def _keep_listing(self, listing: Listing, cursor: Cursor) -> None:
        """The main agent's list is also kept as the last session's, for dry runs and the next briefing."""
        caller = self.request.caller
        has_moved = cursor["offset"] != self.memory.cursor["offset"]
        if has_moved and not caller.agent and is_known(listing):
            listing = tools_only(listing)
            last = self.memory.health["lastSession"]
            if last["id"] != caller.session or last["listing"] != listing:
                last.update({"id": caller.session, "at": self.now})
            if last["listing"] != listing:
                last.update({"listing": listing, "configured": self.facts.configured_servers()})
                for notice in self.facts.pack_notices(listing):
                    self.tell_once(notice)
        self.memory.cursor.update(cursor)
