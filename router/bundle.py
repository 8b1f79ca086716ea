"""Import our modules from one file, the bundle, which the installer writes beside the hooks' scripts.

Finding and opening twenty small files would cost a hook more than running them. If a module's source has
changed since, or the bundle is another Python's, the usual import does the job. That is slower, and just as
right.

The file starts with the length of an index. The index follows, and then the compiled code of each module.
"""

import gc
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any

FILE_NAME = "modules.bundle"
FORMAT = 5
INDEX_LENGTH_BYTES = 4


class _Importer:
    """A finder and loader for `sys.meta_path`."""

    def __init__(self, path: str) -> None:
        self._file = posix.open(path, posix.O_RDONLY)
        index_length = int.from_bytes(posix.read(self._file, INDEX_LENGTH_BYTES), "little")
        header = marshal.loads(posix.read(self._file, index_length))
        python, layout, self._root, self._index, self._extensions = header
        self._code_start = INDEX_LENGTH_BYTES + index_length
        if python != sys.version or layout != FORMAT or not __file__.startswith(f"{self._root}/router/"):
            raise ValueError("the bundle was made for another install")

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name in self._extensions and posix.access(self._extensions[name], posix.R_OK):
            # Searching for it would list the standard library's folders.
            external: Any = sys.modules["_frozen_importlib_external"]
            found: ModuleSpec = external.spec_from_file_location(name, self._extensions[name])
            return found
        entry = self._read(name)
        if entry is None:
            return None
        spec_class: Any = type(__spec__)  # Importing ModuleSpec by its name would load importlib.
        spec: ModuleSpec = spec_class(name, self, loader_state=entry)
        return spec

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        spec: Any = module.__spec__
        self._run(module, *spec.loader_state)

    def _read(self, name: str) -> "tuple[str, list[str], CodeType] | None":
        """Return a module's path, its imports of our modules and its code. Return None if it is stale."""
        try:
            relative_path, written, size, offset, length = self._index[name]
            source = f"{self._root}/{relative_path}"
            status = posix.stat(source)
            if status.st_mtime_ns != written or status.st_size != size:
                return None
            imports, code = marshal.loads(posix.pread(self._file, length, self._code_start + offset))
        except Exception:
            return None
        return source, imports, code

    def _run(self, module: "ModuleType", source: str, imports: "list[str]", code: "CodeType") -> None:
        module.__file__ = source
        if source.endswith("/__init__.py"):
            module.__path__ = [source.rpartition("/")[0]]
        for name in imports:
            if name not in sys.modules:
                self._load_directly(name)
        exec(code, module.__dict__)

    def _load_directly(self, name: str) -> None:
        """Load a module without importlib, whose locks and specs cost more than our small modules do."""
        package, _, attribute = name.rpartition(".")
        if package not in sys.modules or not (entry := self._read(name)):
            return
        module = sys.modules[name] = type(sys)(name)
        try:
            self._run(module, *entry)
        except BaseException:
            del sys.modules[name]
            raise
        setattr(sys.modules[package], attribute, module)


def use_bundle(script: str) -> None:
    """Use the bundle that lies beside `script`, if there is one."""
    gc.disable()  # A hook lives for milliseconds, and its imports would set off several collections.
    try:
        sys.meta_path.insert(0, _Importer(f"{script.rpartition('/')[0]}/{FILE_NAME}"))
    except Exception:
        pass
