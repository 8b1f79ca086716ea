"""Tables of what programs do to the files that they are given.

`classify.file_effects` reads them. A program that changes files must be in `programs.CHANGE_FILES` too.
Editors such as `sed -i` are not listed, since the classifier already finds their files.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from router.model.sets import OperandUse


class FileProgram:
    """How a program treats files. Apart from `does`, each field lists flags with blanks between them."""

    __slots__ = ("deep", "does", "idle", "inputs", "needs", "outputs", "script", "selects", "valued")

    def __init__(
        self,
        does: OperandUse,
        valued: str = "",
        inputs: str = "",
        outputs: str = "",
        needs: str = "",
        idle: str = "",
        deep: str | None = None,
        script: str | None = None,
        selects: str = "",
    ) -> None:
        self.does = does  # What it does with its operands.
        self.valued = f"{valued} {inputs} {outputs}"  # These take a value.
        self.inputs = inputs.split()  # The value of these is a file that it reads.
        self.outputs = outputs.split()  # The value of these is a file that it writes.
        self.needs = needs.split()  # Without one of these, it only reads its operands.
        self.idle = idle.split()  # With one of these, it only reads its operands.
        self.deep = deep  # With one of these, it takes in all that a folder holds. Empty means always.
        self.script = script  # Its first operand is a pattern or a script, unless one of these gives that.
        self.selects = selects.split()  # The value of these is a glob for the files to read in a folder.


_TARGET = "-t --target-directory -S --suffix"
_SEARCH = "-e --regexp -A -B -C -m --max-count --context --after-context --before-context"
_GREP = FileProgram(
    "read",
    f"{_SEARCH} -d -D --include --exclude --exclude-dir",
    inputs="-f --file",
    script="-e --regexp -f --file",
    selects="--include",
)
_SED = FileProgram("read", "-e --expression -l", inputs="-f --file", script="-e --expression -f --file")
_AWK = FileProgram("read", "-F -v -i -e --source", inputs="-f --file", script="-f --file -e --source")
_READERS = """cat tac nl head tail less more bat wc ls dir stat file du diff cmp comm cut paste uniq od xxd
    hexdump strings base64 md5sum sha1sum sha256sum shasum readlink realpath source . cd pushd chmod
    chown mkdir open code vi vim nvim nano""".split()
_TEXT_ONLY = """echo printf export local declare readonly set unset alias read true false : exit return sleep
    pwd popd basename dirname tr which type man kill pkill pgrep test [ [[""".split()

# By program, or by program and subcommand.
FILE_PROGRAMS = {
    "rm": FileProgram("remove", deep="-r -R --recursive"),
    "rmdir": FileProgram("remove"),
    "unlink": FileProgram("remove"),
    "shred": FileProgram("change", "-n --iterations -s --size"),
    **dict.fromkeys(("trash", "trash-put", "rimraf"), FileProgram("remove", deep="")),
    "git rm": FileProgram("remove", idle="-n --dry-run --cached", deep="-r"),
    "git clean": FileProgram("remove", "-e --exclude", idle="-n --dry-run"),
    "git mv": FileProgram("move", idle="-n --dry-run", deep=""),
    "git checkout": FileProgram("restore", "-b -B --orphan", deep=""),
    "git restore": FileProgram("restore", "-s --source", deep=""),
    "git apply": FileProgram("patch", "-p --directory", idle="--check --stat --numstat --summary --cached"),
    "patch": FileProgram(
        "patch",
        "-p --strip -d --directory -r -F -z -B -D -V",
        inputs="-i --input",
        idle="--dry-run --check -o --output",
    ),
    "apply_patch": FileProgram("patch"),
    "mv": FileProgram("move", _TARGET, deep=""),
    "cp": FileProgram("copy", _TARGET, deep="-r -R -a --recursive --archive"),
    "install": FileProgram("copy", f"{_TARGET} -m --mode -o --owner -g --group", idle="-d --directory"),
    "ln": FileProgram("copy", _TARGET),
    "scp": FileProgram("copy", "-P -o -F -J -l -c", inputs="-i", deep="-r"),
    "rsync": FileProgram(
        "copy",
        "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --chmod",
        idle="-n --dry-run --list-only",
        deep="-r -a --recursive --archive",
    ),
    "touch": FileProgram("write", "-d --date -t", inputs="-r --reference"),
    "truncate": FileProgram("write", "-s --size", inputs="-r --reference"),
    "tee": FileProgram("write"),
    "sponge": FileProgram("write"),
    "dd": FileProgram("dd"),
    "find": FileProgram("find"),
    "tar": FileProgram("archive", "-f --file -C --directory --exclude -X -T --strip-components"),
    "unzip": FileProgram("archive", "-d -x -P", idle="-l -t -p -v -Z"),
    **dict.fromkeys(
        ("gzip", "gunzip", "bzip2", "xz"), FileProgram("remove", idle="-c --stdout -k --keep -l -t")
    ),
    "curl": FileProgram(
        "download",
        "-H --header -X --request -u --user -A -e -w -m --output-dir",
        inputs="-d --data --data-binary --json -F --form -T --upload-file -K --config",
        outputs="-o --output -D --dump-header -c --cookie-jar",
    ),
    "wget": FileProgram(
        "download",
        "-P --directory-prefix --header -U -t -T",
        inputs="-i --post-file",
        outputs="-O --output-document -o --output-file",
        idle="--spider",
    ),
    "sort": FileProgram("read", "-k -t -S -T", outputs="-o --output"),
    "prettier": FileProgram("change", "--config --ignore-path", needs="-w --write"),
    "eslint": FileProgram("change", "-c --config --ignore-pattern", needs="--fix"),
    "gofmt": FileProgram("change", needs="-w"),
    "black": FileProgram("change", "--config --exclude --extend-exclude", idle="--check --diff"),
    "ruff format": FileProgram("change", "--config --exclude --extend-exclude", idle="--check --diff"),
    "ruff check": FileProgram("change", "--config --exclude --extend-exclude", needs="--fix"),
    **dict.fromkeys(("grep", "egrep", "fgrep", "git grep"), _GREP),
    **dict.fromkeys(
        ("rg", "ag"),
        FileProgram(
            "read",
            f"{_SEARCH} -g --glob --iglob -t --type -T --type-not -r --replace --ignore --ignore-dir",
            inputs="-f --file",
            script="-e --regexp -f --file --files",
            selects="-g --glob --iglob",
        ),
    ),
    "fd": FileProgram("read", "-e --extension -E --exclude -t --type -d --max-depth", script=""),
    "tree": FileProgram("read", "-I -P -L"),
    **dict.fromkeys(("sed", "gsed"), _SED),
    **dict.fromkeys(("awk", "gawk"), _AWK),
    **dict.fromkeys(("jq", "yq"), FileProgram("read", inputs="-f --from-file", script="-f --from-file")),
    **dict.fromkeys(("git add", "git diff", "git ls-files", "git blame"), FileProgram("read")),
    **dict.fromkeys(_READERS, FileProgram("read")),
    **dict.fromkeys(_TEXT_ONLY, FileProgram("text")),
    **dict.fromkeys(("git check-ignore", "git check-attr"), FileProgram("text")),
}
# With an idle flag, as in `git rm --cached`, these don't even read their operands.
ONLY_NAME_FILES = ("git rm", "git clean", "git mv")
# In any program that is not listed, these flags take a message or a pattern, and never a file to read.
TEXT_FLAGS = (
    "-m --message --title --body --notes --description --grep -S -G -k --exclude --exclude-dir "
    "--ignore --ignore-pattern --ignore-glob"
)
# The plain words of these programs are subcommands and names, as in `kubectl get secrets`, and not files.
TAKE_NAMES = frozenset(
    """git gh glab npm pnpm yarn bun deno make just task cargo go uv pip poetry docker podman kubectl oc helm
    aws az gcloud fly flyctl heroku vercel wrangler supabase firebase doppler vault op dotnet rails
    modal""".split()
)
# The options that git takes before its subcommand, and that have a value.
GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace"

# These folders hold installed or cached files, which a glob such as `*.md` is not about.
FOREIGN_FOLDERS = (".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__", ".pytest_cache")
