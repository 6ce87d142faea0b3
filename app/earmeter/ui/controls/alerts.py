"""Thresholds that a user sets on scores."""

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QGridLayout,
    QWidget,
)

from earmeter.ui.state.context import Context
from earmeter.ui.widgets import CheckBox, label

_SIDES = "below", "above"


def alert(context: Context, key: str, value: float | None) -> str:
    """As in "below 30", if the value has passed a threshold."""
    least, most = context.preferences.alerts.get(key, (None, None))
    if value is not None and least is not None and value < least:
        return f"below {context.measure(key).text(least)}"
    if value is not None and most is not None and value > most:
        return f"above {context.measure(key).text(most)}"
    return ""


def current_alerts(context: Context) -> list[str]:
    history = context.history
    keys = [key for key in context.preferences.alerts if key in history.rows]
    passed = (
        (key, alert(context, key, history.point(key, history.count - 1).value)) for key in keys
    )
    return [f"{context.titles[key]} is {text}" for key, text in passed if text]


class AlertDialog(QDialog):
    def __init__(self, parent: QWidget, context: Context, key: str, value: float) -> None:
        super().__init__(parent)
        self.setWindowTitle("Alert")
        self._context, self._key, measure = context, key, context.measure(key)
        grid = QGridLayout(self)
        grid.addWidget(label(context.titles[key], size=13), 0, 0, 1, 2)
        self.limits: list[tuple[QCheckBox, QDoubleSpinBox]] = []
        for side, limit in zip(
            _SIDES, context.preferences.alerts.get(key, (None, None)), strict=True
        ):
            on = CheckBox(f"Alert {side}")
            box = QDoubleSpinBox(
                minimum=-1e6, maximum=1e6, decimals=measure.decimals, suffix=f" {measure.unit}"
            )
            box.setSingleStep(0.1 if measure.decimals else 1)
            box.setValue(measure.factor * (value if limit is None else limit))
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
        factor = self._context.measure(self._key).factor
        least, most = (box.value() / factor if on.isChecked() else None for on, box in self.limits)
        self._context.preferences.alerts[self._key] = least, most
        self._context.preferences.save()
        super().accept()
