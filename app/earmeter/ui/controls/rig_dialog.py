"""A dialog that changes the rig, and stays open while the change is invalid."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from earmeter.errors import InputError
from earmeter.settings.rig import Rig
from earmeter.ui.widgets import Text


class RigDialog(QDialog):
    """`apply` gets the changed rig. A subclass lays out `problem` and `buttons`."""

    def __init__(self, parent: QWidget, rig: Rig, apply: Callable[[Rig], None], hint: str) -> None:
        super().__init__(parent)
        self._rig, self._apply = rig, apply
        self.problem = Text(hint, 12, 2)
        self.buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def accept(self) -> None:
        try:
            rig = self._chosen()
            rig.hearing  # noqa: B018
        except InputError as error:
            self.problem.say(str(error), "red")
            return
        self._apply(rig)
        super().accept()

    def _chosen(self) -> Rig:
        raise NotImplementedError
