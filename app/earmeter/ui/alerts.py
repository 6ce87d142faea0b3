"""Thresholds that a user sets on scores."""

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QGridLayout,
    QWidget,
)

from earmeter.ui.context import Context
from earmeter.ui.meanings import meaning_of
from earmeter.ui.widgets import label

_SIDES = "below", "above"


def alert(context: Context, key: str, value: float | None) -> str:
    """As in "below 30", if the value has passed a threshold."""
    least, most = context.memory.alerts.get(key, (None, None))
    if value is not None and least is not None and value < least:
        return f"below {meaning_of(key).text(least)}"
    if value is not None and most is not None and value > most:
        return f"above {meaning_of(key).text(most)}"
    return ""


def current_alerts(context: Context) -> list[str]:
    history = context.history
    keys = [key for key in context.memory.alerts if key in history.rows]
    passed = (
        (key, alert(context, key, history.point(key, history.count - 1).value)) for key in keys
    )
    return [f"{context.titles[key]} is {text}" for key, text in passed if text]


class AlertDialog(QDialog):
    def __init__(self, parent: QWidget, context: Context, key: str, value: float) -> None:
        super().__init__(parent)
        self.setWindowTitle("Alert")
        self._context, self._key, meaning = context, key, meaning_of(key)
        grid = QGridLayout(self)
        grid.addWidget(label(context.titles[key], size=13), 0, 0, 1, 2)
        self.limits: list[tuple[QCheckBox, QDoubleSpinBox]] = []
        for side, limit in zip(_SIDES, context.memory.alerts.get(key, (None, None)), strict=True):
            on = QCheckBox(f"Alert {side}")
            box = QDoubleSpinBox(
                minimum=-1000, maximum=1000, decimals=meaning.decimals, suffix=f" {meaning.unit}"
            )
            box.setSingleStep(0.1 if meaning.decimals else 1)
            box.setValue(meaning.factor * (value if limit is None else limit))
            box.valueChanged.connect(lambda _, on=on: on.setChecked(True))
            on.setChecked(limit is not None)
            self.limits.append((on, box))
            grid.addWidget(on, len(self.limits), 0)
            grid.addWidget(box, len(self.limits), 1)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        grid.addWidget(buttons, 3, 0, 1, 2)

    def accept(self) -> None:
        factor = meaning_of(self._key).factor
        least, most = (box.value() / factor if on.isChecked() else None for on, box in self.limits)
        self._context.memory.alerts[self._key] = least, most
        self._context.memory.save()
        super().accept()
