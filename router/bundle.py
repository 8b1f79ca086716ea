"""Import our modules from one file that install-hooks writes.

Finding and opening thirty small files costs a hook more than running them. A module whose source has
changed since, or a bundle from another Python, is left to the usual import: slower, and just as right.
"""

import gc
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType, ModuleType
    from typing import Any

FILE_NAME = "modules.bundle"
FORMAT = 3
LOADER = "__load_ahead__"  # a bundled function calls this before it imports a module of ours
HEADER_BYTES = 4  # the length of the index, which the code of each module follows


class _Importer:
    def __init__(self, path: str) -> None:
        self._file = posix.open(path, posix.O_RDONLY)
        length = int.from_bytes(posix.read(self._file, HEADER_BYTES), "little")
        python, layout, self._root, self._index = marshal.loads(posix.read(self._file, length))
        self._start = HEADER_BYTES + length
        self._spec_type: Any = type(__spec__)
        if (python, layout) != (sys.version, FORMAT) or not __file__.startswith(f"{self._root}/router/"):
            raise ValueError("the bundle was made for another install")

    def find_spec(self, name: str, *_: object) -> "Any":
        found = self._read(name)
        return found and self._spec_type(name, self, loader_state=found)

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        spec: Any = module.__spec__
        self._run(module, *spec.loader_state)

    def _read(self, name: str) -> "tuple[str, list[str], CodeType] | None":
        """The module's path, our modules that it imports as it loads, and its code."""
        try:
            is_package, written, size, offset, length = self._index[name]
            source = f"{self._root}/{name.replace('.', '/')}{'/__init__' * is_package}.py"
            found = posix.stat(source)
            if found.st_mtime_ns != written or found.st_size != size:
                return None
            needs, code = marshal.loads(posix.pread(self._file, length, self._start + offset))
        except Exception:
            return None
        return source, needs, code

    def _run(self, module: "ModuleType", source: str, needs: "list[str]", code: "CodeType") -> None:
        module.__file__ = source
        if source.endswith("/__init__.py"):
            module.__path__ = [source.rpartition("/")[0]]
        setattr(module, LOADER, self._load_all)
        self._load_all(needs)
        exec(code, module.__dict__)

    def _load_all(self, names: "Sequence[str]") -> None:
        for name in names:
            if name not in sys.modules:
                self._load_ahead(name)

    def _load_ahead(self, name: str) -> None:
        """Without importlib, whose locks and specs cost more than most of our modules do."""
        package, _, attribute = name.rpartition(".")
        if package in sys.modules and (found := self._read(name)):
            module = sys.modules[name] = type(sys)(name)
            try:
                self._run(module, *found)
            except BaseException:
                del sys.modules[name]
                raise
            setattr(sys.modules[package], attribute, module)


def use_bundle(script: str) -> None:
    """Use the bundle beside `script`, if there is one."""
    gc.disable()  # a hook lives for milliseconds, and its imports would set off several collections
    try:
        sys.meta_path.insert(0, _Importer(f"{script.rpartition('/')[0]}/{FILE_NAME}"))
    except Exception:
        pass
