"""Lists the files that the commands of a parsed call visibly change, make, remove or read.

This is wider than the class `local-modify`, which is only about authoring: `cp`, `rm` and a program's
captured output have effects, but no class. `file_programs` says which program does what.
"""

from __future__ import annotations

import re

from router.front.classify.file_names import path_of, spelled_out
from router.front.classify.find_search import FindSearch, split_find
from router.front.file_programs import FILE_PROGRAMS, GIT_OPTIONS, ONLY_NAME_FILES, TAKE_NAMES, TEXT_FLAGS
from router.front.paths import basename
from router.front.shell.command import Word, joined, locate, unknown_word
from router.front.shell.options import Options
from router.front.shell.words import text_of
from router.front.work import FileEffect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.front.analysis import Analysis
    from router.front.disk import BasicDisk
    from router.front.file_programs import FileProgram
    from router.front.shell.command import Command
    from router.model.sets import FileVerb

_HERE = Word(".")
_SOME_FILE = unknown_word("$FILE")
_LISTERS = ("ls", "dir", "du", "stat", "tree", "find")
_NO_FILES = ("/dev/", "/proc/", "/sys/")
_RSYNC_FILTERS = "-f --filter --exclude --include --exclude-from --include-from --files-from".split()
_PATCH_HEADER = r"(?m)^(?:(?:---|\+\+\+) ([^\t\n]+)|(?:rename \w+|\*\*\* \w+ (?:File|to):) (.+))"


def file_effects(analysis: Analysis, disk: BasicDisk) -> list[FileEffect]:
    """Return what each command does to each file, in the order in which the commands run.

    The disk tells what a glob fits, and whether a destination is a folder. An effect's path is absolute,
    unless only the shell knows where it starts, as in `rm "$file"`.
    """
    if analysis.effects is None:
        reader = _EffectReader(disk)
        for command in analysis.commands:
            reader.read(command, analysis)
        analysis.effects = reader.effects
    return analysis.effects


class _EffectReader:
    """Collects the effects of one command after another."""

    __slots__ = ("command", "disk", "effects", "folder", "last_find", "made_folders")

    def __init__(self, disk: BasicDisk) -> None:
        self.disk = disk
        self.effects: list[FileEffect] = []
        self.made_folders: set[str] = set()
        self.last_find: Command | None = None

    def read(self, command: Command, analysis: Analysis) -> None:
        self.command = command
        self.folder = command.folder
        for verb, path in command.redirects:
            self._add(verb, [path])
        if command.delegates or not command.program:
            return
        name, words = self._program_and_words()
        program = FILE_PROGRAMS.get(name)
        # The classifier only guesses where a copy goes, since it doesn't ask the disk.
        if program is None or program.does not in ("copy", "move"):
            for verb, path in analysis.edited.get(command, ()):
                self._add(verb, [path], command.folder)
        for like, paths in analysis.file_calls.get(command, ()):
            self._read_program(like, [Word("-r"), Word("--"), *paths])
        if "/" in command.name:
            self._add("read", [command.name])
        if name not in ("cd", "pushd") and (program is None or program.does != "text"):
            self._add("read", [_HERE])
        if program is None:
            self._read_unknown(name, words)
        elif not Options(words).has("--help", "--version"):
            self._read_program(name, words)

    def _program_and_words(self) -> tuple[str, list[Word]]:
        """Return the command's key in the table and its other words, and follow any `git -C`."""
        name, words = self.command.program, self.command.words
        if name == "git":
            options = Options(words, GIT_OPTIONS, stop_after="")
            for folder in options.values("-C"):
                self.folder = locate(folder, self.folder)
            # Unlike other programs, git folds a `..` without following the link before it.
            words = [locate(word, self.folder) if "/../" in word else word for word in options.operands]
        if words and (name == "git" or f"{name} {words[0]}" in FILE_PROGRAMS):
            return f"{name} {words[0]}", words[1:]
        return name, words

    def _read_program(self, name: str, words: list[Word]) -> None:
        program = FILE_PROGRAMS[name]
        if program.does == "text":
            return
        if program.does == "find":
            self._find(words)
            return
        if name == "tar" and words and not words[0].startswith("-"):
            words = [words[0].like(f"-{words[0]}"), *words[1:]]  # As in `tar xf a.tar`.
        options = Options(words, program.valued)
        operands = options.operands
        if program.script is not None and not options.has(*program.script.split()):
            operands = operands[1:]
        # `deep` lists the flags that make the program enter folders. When it is empty, it always does.
        is_deep = program.deep == "" or options.has(*(program.deep or "").split())
        self._add("read", [_after_prefix(value) for value in options.values(*program.inputs)])
        if program.does != "download":
            self._add("write", options.values(*program.outputs))
        self._add_selected(options.values(*program.selects), operands)

        if options.has(*program.idle) or (program.needs and not options.has(*program.needs)):
            if name not in ONLY_NAME_FILES:
                self._add("read", operands)
        elif program.does in ("copy", "move"):
            self._copy(name, options, is_deep, moves=program.does == "move")
        elif program.does == "restore":
            self._restore(name, options)
        elif program.does == "patch":
            self._patch(name, options)
        elif program.does == "archive":
            self._archive(name, options)
        elif program.does == "download":
            self._download(name, program, options)
        elif program.does == "dd":
            self._add("read", [_after_prefix(word) for word in operands if word.startswith("if=")])
            self._add("write", [_after_prefix(word) for word in operands if word.startswith("of=")])
        elif name == "git clean":
            for effect in self._add("remove", operands):
                effect.spares_committed = True
        elif name == "git rm":
            self._add_pathspecs("remove", operands, is_deep)
        elif program.does in ("read", "write", "change", "remove"):
            effects = self._add(program.does, operands, is_deep=is_deep)
            if name == "mkdir":
                self.made_folders.update(effect.path for effect in effects)

    def _add(
        self, verb: FileVerb, words: list[Word], folder: Word | None = None, is_deep: bool = False
    ) -> list[FileEffect]:
        """Record that the command does this to the files that the words stand for, and return the effects."""
        effects = []
        for word in words:
            if word.unknown and basename(word) == "{}" and (handed := self._handed_files(verb)):
                effects += handed
                continue
            for name in spelled_out(word, self.command, self.disk):
                path = path_of(name, folder or self.folder, self.disk)
                if name not in ("", "-") and not path.startswith(_NO_FILES):
                    effects.append(FileEffect(verb, path, self.command))
                    # Removing a link leaves its target alone, unless a slash leads through it.
                    effects[-1].follows_link = verb != "remove" or name.endswith("/")
                    effects[-1].is_in_passing = word.glob and self._is_in_passing(word, path)
        for effect in effects:
            effect.is_deep = is_deep
        self.effects += effects
        return effects

    def _is_in_passing(self, glob: Word, path: Word) -> bool:
        """Return whether a glob reaches a path just as `.` would. That holds for `ls *`, but not `cat *`."""
        if glob.removeprefix("./").removesuffix("/") != "*":
            return False
        return self.command.program in _LISTERS or self.disk.is_folder(path)

    def _add_selected(self, globs: list[Word], operands: list[Word]) -> None:
        """A search that picks its files by a glob, as `rg -g .env` does,
        names them in each of its folders.
        """
        for glob in globs:
            for start in operands or [_HERE]:
                if not glob.startswith("!") and self.disk.is_folder(path_of(start, self.folder, self.disk)):
                    self._add("read", [joined([start, glob], "/")])

    def _handed_files(self, verb: FileVerb) -> list[FileEffect]:
        """Return the effects on the files that find or xargs hands to the command, if those can be told."""
        command = self.command
        if "find" in command.within and self.last_find:
            return self._found_files(verb, self.last_find)
        if "xargs" not in command.within or command.stdin is None:
            return []
        names: list[Word] = []
        if (text := text_of(command.stdin)) is not None:
            names = [text.like(name) for name in text.split()]
        for lister in command.stdin.writers[:1]:
            if lister.program == "find":
                return self._found_files(verb, lister)
            # These print some of the files that they are given, or some of those in a folder.
            if lister.program in ("ls", "echo", "grep", "rg") or lister.words[:1] == ["ls-files"]:
                read = [effect for effect in self.effects if effect.command is lister][1:]
                names += [Word(effect.path) for effect in read if effect.verb == "read"]
        return [FileEffect(verb, path_of(name, self.folder, self.disk), command) for name in names]

    def _found_files(self, verb: FileVerb, find: Command) -> list[FileEffect]:
        starts, expression = split_find(find.words)
        effects = []
        for start in starts or [_HERE]:
            for name in spelled_out(start, find, self.disk):
                effect = FileEffect(verb, path_of(name, find.folder, self.disk), self.command)
                search = FindSearch(name, expression)
                if search.is_understood:
                    effect.search = search
                effect.is_partial = True
                effects.append(effect)
        return effects

    def _find(self, words: list[Word]) -> None:
        self.last_find = self.command
        starts, expression = split_find(words)
        self._add("read", starts)
        if "-delete" in expression:
            self.effects += self._found_files("remove", self.command)

    def _copy(self, name: str, options: Options, is_deep: bool, moves: bool) -> None:
        """Record both ends of a copy, a move or a link."""
        words = [each for word in options.operands for each in spelled_out(word, self.command, self.disk)]
        given_folder = None
        if name not in ("rsync", "scp"):
            given_folder = options.last("-t", "--target-directory")
        if name == "ln" and len(words) == 1:
            given_folder = given_folder or _HERE
        if len(words) < (1 if given_folder else 2):
            return
        destination = given_folder or words.pop()
        target = path_of(destination, self.folder, self.disk)
        is_folder = target in self.made_folders or self.disk.is_folder(target)
        if options.has("-T", "--no-target-directory") or (name == "ln" and self._replaces(target, options)):
            is_folder = False
        elif given_folder or len(words) > 1 or destination.endswith("/"):
            # `mv old new/` renames a folder if there is no `new` yet.
            renames = len(words) == 1 and self.disk.is_folder(path_of(words[0], self.folder, self.disk))
            is_folder = is_folder or not renames or name == "rsync"
        is_filtered = name == "rsync" and options.has(*_RSYNC_FILTERS)

        for word in words:
            verb: FileVerb = "remove" if moves or options.has("--remove-source-files") else "read"
            if not _is_remote(name, word):
                self._add(verb, [word], is_deep=is_deep and not is_filtered)
            if _is_remote(name, destination):
                continue
            source = path_of(word, self.folder, self.disk)
            path = target
            if options.has("--parents"):
                path = joined([target, word], "/")
            elif name == "rsync" and word.endswith("/"):
                pass  # It copies what the folder holds, and not the folder itself.
            elif is_folder or (name == "rsync" and self.disk.is_folder(source)):
                path = joined([target, word.like(basename(word.rstrip("/")))], "/")
            effect = FileEffect("write", path_of(path, self.folder, self.disk), self.command)
            effect.follows_link = name in ("cp", "scp") or self.disk.is_folder(source)
            if is_deep and not is_filtered:
                effect.source = source
            keeps_old = name in ("cp", "mv") and options.has("-n", "--no-clobber")
            if not keeps_old or not self.disk.exists(effect.path) or self.disk.is_folder(effect.path):
                self.effects.append(effect)
            if any(flag.name.startswith("--delete") for flag in options.flags):
                self._add("remove", [Word(effect.path)], is_deep=not is_filtered)

    def _replaces(self, target: str, options: Options) -> bool:
        """Whether ln is told to replace a link to a folder, and not to put the new link inside it."""
        return options.has("-n", "-h", "--no-dereference") and self.disk.is_link(target)

    def _add_pathspecs(self, verb: FileVerb, words: list[Word], is_deep: bool) -> None:
        """Git expands a quoted glob by itself, and its `*` spans folders."""
        for word in words:
            if word.glob or "*" not in word:
                self._add(verb, [word], is_deep=is_deep)
                continue
            start = word.partition("*")[0].rpartition("/")[0] or "."
            pattern = Word(f"{start}/{word.removeprefix(f'{start}/')}")
            for effect in self._add(verb, [word.like(start)]):
                effect.search = FindSearch(start, [Word("-path"), pattern])
                effect.is_partial = True

    def _restore(self, name: str, options: Options) -> None:
        """Taking a file from another commit changes it. Going back to HEAD only undoes a change."""
        paths = options.operands
        commit = options.last("-s", "--source")
        if name == "git checkout":
            words = self.command.words
            if not paths or ("--" in words and words[-len(paths) - 1] == "--"):
                return
            commit, *paths = paths
        only_index = options.has("-S", "--staged") and not options.has("-W", "--worktree")
        if commit and commit != "HEAD" and not only_index:
            is_file = self.disk.exists(path_of(commit, self.folder, self.disk))
            if options.has_dashes or name == "git restore" or not is_file:
                self._add_pathspecs("write", paths, is_deep=False)

    def _patch(self, name: str, options: Options) -> None:
        """Record the files that a patch names, if the call shows it or it lies on the disk."""
        files = options.values("-i", "--input")
        texts = [str(text_of(self.command.stdin) or "")]
        if name == "apply_patch":
            texts += options.operands
        elif name == "git apply":
            files += options.operands
        elif options.operands:
            return  # The classifier has recorded the file that it is given.
        if self.command.stdin and self.command.stdin.path:
            files.append(self.command.stdin.path)
        texts += [self.disk.read_text(effect.path) or "" for effect in self._add("read", files)]
        folder = locate(options.last("-d", "--directory") or _HERE, self.folder)
        strip = options.last("-p", "--strip") or "1"
        for in_diff, whole in re.findall(_PATCH_HEADER, "\n".join(texts)):
            if in_diff != "/dev/null" and strip.isdecimal():
                path = whole or in_diff.split("/", int(strip))[-1]
                self._add("write", [Word(path.strip())], folder)

    def _archive(self, name: str, options: Options) -> None:
        """We don't look into an archive, so all that we know is the folder that it is unpacked into."""
        archive = options.values("-f", "--file") if name == "tar" else options.operands[:1]
        folder = options.last("-C", "--directory", "-d") or _HERE
        if name == "unzip" or options.has("-x", "--extract"):
            self._add("read", archive)
            if not options.has("-O", "--to-stdout"):
                self._add("write", [joined([folder, _SOME_FILE], "/")])
        elif options.has("-c", "--create", "-r", "-u"):
            self._add("write", archive)
            self._add("read", options.operands, locate(folder, self.folder))
        else:
            self._add("read", archive)

    def _download(self, name: str, program: FileProgram, options: Options) -> None:
        folder = locate(options.last("--output-dir", "-P", "--directory-prefix") or _HERE, self.folder)
        self._add("write", options.values(*program.outputs), folder)
        keeps_name = options.has("-O", "--remote-name")
        if name == "wget":
            keeps_name = not options.has("-O", "--output-document")
        if keeps_name:
            urls = [word for word in options.operands if "://" in word]
            self._add("write", [url.like(basename(url.partition("?")[0])) for url in urls], folder)

    def _read_unknown(self, name: str, words: list[Word]) -> None:
        """Take a program that we don't know to read each word that is spelled like a path, or is a file."""
        options = Options(words, TEXT_FLAGS)
        values = [value for flag, value in options.given if flag not in TEXT_FLAGS.split()]
        for word in [*options.operands, *values]:
            path = _after_prefix(word)
            if name in ("git show", "git cat-file"):
                path = word.like(word.rpartition(":")[2])
            if "://" in path or path.startswith((":", "!")):
                continue  # It is a URL, or a pattern for the files to leave out.
            is_plain = "/" not in path and "." not in path
            if is_plain and self.command.program in TAKE_NAMES:
                continue
            may_be_text = is_plain or len(path.split()) > 1
            if path and (not may_be_text or self.disk.exists(locate(path, self.folder))):
                self._add("read", [path])


def _after_prefix(word: Word) -> Word:
    """Return the file in a word such as `if=a`, `@a` or `field=@a`."""
    key, equals, value = word.partition("=")
    if not equals or "/" in key:
        value = word  # The sign is a part of the path, as in `data/year=2024`.
    return word.like(value.removeprefix("@"))


def _is_remote(program: str, word: Word) -> bool:
    return program in ("rsync", "scp") and ":" in word.partition("/")[0]
