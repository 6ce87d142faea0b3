"""One score as a big number, with how full its window is and why it may be missing."""

from PySide6.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from earmeter.engine.reading import Reading
from earmeter.ui import theme


class Tile(QWidget):
    def __init__(self, title: str, colour: str, style: str = "{:.2f}", size: int = 28) -> None:
        super().__init__()
        self._style = style
        self.value = theme.label("–", size=size, bold=True)
        self.value.setStyleSheet(
            f"QLabel {{ font-size: {size}px; font-weight: 600; color: {colour}; }}"
            f"QLabel:disabled {{ color: {theme.MUTED}; }}"
        )
        self.status = theme.label(" ", theme.MUTED, 12)
        self.fill = QProgressBar(textVisible=False, maximum=100)
        self.fill.setFixedHeight(4)
        self.fill.setToolTip("How much of the window holds speech")
        self.fill.setStyleSheet(
            f"QProgressBar::chunk {{ background: {colour}; border-radius: 2px; }}"
        )
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 12, 0)
        column.setSpacing(1)
        heading = theme.label(title, colour, 12)
        heading.setWordWrap(True)
        column.addStretch()
        for part in (heading, self.value, self.fill, self.status):
            part.setMinimumWidth(1)  # so that changing text never moves the layout
            column.addWidget(part)

    def refresh(self, reading: Reading, key: str) -> None:
        score, rating = reading[key], reading.scores.get(f"{key}.rating")
        self.value.setText("–" if score.value is None else self._style.format(score.value))
        self.value.setEnabled(score.reason is None)
        status = score.reason or f"window {score.fill:.0%}"
        self.status.setText(status if rating is None else f"rated {rating:.3g} · {status}")
        self.fill.setValue(round(100 * score.fill))
