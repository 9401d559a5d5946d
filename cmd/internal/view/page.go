package view

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// tone is how a piece of text looks. Only the terminal's own palette is used,
// which suits its background, and only on text that says the same in words.
type tone string

const (
	plain   tone = ""
	strong  tone = "\x1b[1m"
	faint   tone = "\x1b[2m"
	good    tone = "\x1b[32m"
	bad     tone = "\x1b[31m"
	danger  tone = "\x1b[1;31m"
	caution tone = "\x1b[1;35m"
	active  tone = "\x1b[36m"
)

// span is text in one tone. It is clean if it was made by tone.of.
type span struct {
	tone tone
	text string
}

func (t tone) of(text string) span { return span{t, clean(text)} }

func (s span) width() int {
	for i := range len(s.text) {
		if s.text[i] >= utf8.RuneSelf {
			return ansi.StringWidth(s.text)
		}
	}
	return len(s.text) // several times faster, which a large plan feels
}

// padded fills the span with spaces up to width.
func (s span) padded(width int) span {
	return span{s.tone, s.text + strings.Repeat(" ", max(0, width-s.width()))}
}

// page lays out text. All that is printed for people goes through one.
type page struct {
	strings.Builder
	colour bool
	// width is where lines wrap; zero is nowhere.
	width int
	// gutter moves each item's mark to the first column, as a diff has it.
	gutter bool
}

// room is how wide a line may be before it is better given another shape.
func (p *page) room() int {
	if p.width == 0 {
		return 110
	}
	return p.width
}

func (p *page) put(s span) {
	if p.colour && s.tone != plain && s.text != "" {
		p.WriteString(string(s.tone) + s.text + ansi.ResetStyle)
	} else {
		p.WriteString(s.text)
	}
}

func (p *page) indent(columns int) { p.WriteString(strings.Repeat(" ", columns)) }

// gap sets off what follows with an empty line.
func (p *page) gap() {
	if text := p.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.WriteByte('\n')
	}
}

// heading begins a section.
func (p *page) heading(title span) {
	p.gap()
	p.line(0, title)
}

// line writes spans with a space between them, wrapped under the first.
func (p *page) line(indent int, spans ...span) {
	p.indent(indent)
	p.flow(indent, indent, spans)
}

// row is a line of a table. If it wraps, the rest is set in.
func (p *page) row(indent int, cells []span) {
	p.indent(indent)
	p.flow(indent, indent+4, cells)
}

// item is a line that begins with a one-column mark.
func (p *page) item(indent int, mark span, spans ...span) {
	p.mark(indent, mark)
	p.flow(indent+2, indent+4, spans)
}

// verbatim is an item that is not wrapped, since its spaces matter.
func (p *page) verbatim(indent int, mark, text span) {
	p.mark(indent, mark)
	p.put(text)
	p.WriteByte('\n')
}

func (p *page) mark(indent int, mark span) {
	if p.gutter {
		p.put(mark)
		p.indent(indent + 1)
		return
	}
	p.indent(indent)
	p.put(mark.padded(2))
}

// prose writes text that may have several lines, after a label if there is one.
func (p *page) prose(indent int, label span, text string) {
	hang := indent
	if label.text != "" {
		hang += 2
	}
	for i, line := range splitLines(text) {
		switch {
		case i == 0:
			p.indent(indent)
			p.flow(indent, hang, []span{label, {plain, line}})
		case line == "":
			p.WriteByte('\n')
		default:
			p.indent(hang)
			p.flow(hang, hang+2, []span{{plain, line}})
		}
	}
}

// flow ends a line that has reached a column. It breaks at spaces only, so that
// flags and ARNs can be copied; ansi.Wrap would break them at hyphens.
func (p *page) flow(column, hang int, spans []span) {
	begun := false
	for _, s := range spans {
		if s.text == "" {
			continue
		}
		for _, piece := range p.pieces(s, column) {
			width := span{text: piece}.width()
			switch {
			case begun && p.width > 0 && column+1+width > p.width:
				if piece == "" {
					continue
				}
				p.WriteByte('\n')
				p.indent(hang)
				column = hang
			case begun:
				p.WriteByte(' ')
				column++
			}
			p.put(span{s.tone, piece})
			column, begun = column+width, true
		}
	}
	p.WriteByte('\n')
}

// pieces returns a span's words, or the whole of one that fits or is short.
func (p *page) pieces(s span, column int) []string {
	const short = len("(may force replacement)")
	if width := s.width(); p.width == 0 || width <= short || column+1+width <= p.width {
		return []string{s.text}
	}
	return strings.Split(s.text, " ")
}

// columns pads the cells of rows so that they line up when they are written
// as lines. A row ends at its last cell that has text.
func columns(rows [][]span) [][]span {
	const widest = 48 // one long cell must not push every row off the screen
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if width := cell.width(); width <= widest {
				widths[i] = max(widths[i], width)
			}
		}
	}
	for _, row := range rows {
		last := len(row) - 1
		for last > 0 && row[last].text == "" {
			last--
		}
		for i := range last {
			if widths[i] > 0 {
				row[i] = row[i].padded(widths[i] + 1)
			}
		}
	}
	return rows
}

// command writes a label and then text to be pasted, which is never broken.
func (p *page) command(indent int, label span, command string) {
	text := strong.of(command)
	if p.width == 0 || indent+label.width()+1+text.width() <= p.width {
		p.line(indent, label, text)
		return
	}
	p.line(indent, label)
	p.verbatim(indent, plain.of(" "), text)
}
