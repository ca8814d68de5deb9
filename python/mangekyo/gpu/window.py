"""The window. Python owns it, and the core gets its handles."""

import ctypes
import sys
import warnings
from collections.abc import Callable

from mangekyo import _core
from mangekyo.errors import Unsupported

_FUNCTIONS = (
    "glfwCreateWindowSurface",
    "glfwGetProcAddress",
    "glfwGetRequiredInstanceExtensions",
    "glfwMakeContextCurrent",
    "glfwSwapBuffers",
    "glfwSwapInterval",
)
_OTHER_MODES = "leave out --window to draw offscreen, or use --headless to compute only"


def require_display() -> None:
    try:
        import glfw
    except ImportError as error:
        raise Unsupported(f"no window can be opened ({error}): {_OTHER_MODES}") from None
    with warnings.catch_warnings(action="ignore"):
        if not glfw.init():
            raise Unsupported(f"there is no display to open a window on: {_OTHER_MODES}")


class Window:
    def __init__(self, backend: str, size: tuple[int, int], vsync: bool, debug: bool) -> None:
        require_display()
        import glfw

        self._glfw = glfw
        glfw.default_window_hints()
        if backend == "opengl":
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 4)
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
            glfw.window_hint(glfw.OPENGL_DEBUG_CONTEXT, debug)
            glfw.window_hint(glfw.ALPHA_BITS, 0)
        else:
            glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
        with warnings.catch_warnings(record=True, action="always") as reasons:
            self._handle = glfw.create_window(*size, "Mangekyo", None, None)
        if not self._handle:
            reason = reasons[-1].message if reasons else "no reason given"
            raise Unsupported(f"the window could not be opened ({reason}): {_OTHER_MODES}")
        glfw.set_window_aspect_ratio(self._handle, *size)
        self.core = _core.Window(
            _address(self._handle),
            self._native(),
            {name: _address(getattr(vars(glfw)["_glfw"], name)) for name in _FUNCTIONS},
            vsync,
        )

    def _native(self) -> int:
        getter = {"win32": "get_win32_window", "darwin": "get_cocoa_window"}.get(sys.platform)
        return int(getattr(self._glfw, getter)(self._handle)) if getter else 0

    @property
    def closed(self) -> bool:
        return bool(self._glfw.window_should_close(self._handle))

    def size(self) -> tuple[int, int]:
        """In pixels, and zero while there is nothing to show."""
        if self.closed or self._glfw.get_window_attrib(self._handle, self._glfw.ICONIFIED):
            return 0, 0
        width, height = self._glfw.get_framebuffer_size(self._handle)
        return width, height

    def set_title(self, title: str) -> None:
        self._glfw.set_window_title(self._handle, title)

    def attend(self, still_alive: Callable[[], None]) -> None:
        """Handles events. Waits while the window is minimised, since its frames would cost less."""
        self._glfw.poll_events()
        while not self.closed and 0 in self.size():
            self._glfw.wait_events_timeout(0.2)
            still_alive()

    def close(self) -> None:
        self._glfw.destroy_window(self._handle)


def _address(pointer: "ctypes._CData") -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
