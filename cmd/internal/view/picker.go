package view

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/kloi/kloi/runtime/project"
)

// Pick lets the user choose stacks from a list that can be filtered. It returns
// none if the list is left with Esc.
func (v *View) Pick(ctx context.Context, title string, stacks []project.Status) (ids []string, err error) {
	err = v.converse(ctx, func(screen *stream) error {
		if len(stacks) == 0 {
			return nil
		}
		if !screen.capable {
			return fmt.Errorf("%w: TERM=dumb cannot show a list, so name the stacks", ErrNoTerminal)
		}
		model := newPicker(title, stacks, screen.width())
		program := v.stderr.program(model, tea.WithInput(v.options.Stdin))
		defer context.AfterFunc(ctx, func() { program.Send(wipe{}) })()
		err := v.stderr.run(program)
		switch {
		case model.interrupted:
			v.options.Interrupt()
			return ErrInterrupted
		case ctx.Err() != nil:
			return ErrInterrupted
		case err != nil:
			return fmt.Errorf("showing the list of stacks: %w", err)
		case model.accepted:
			ids = model.chosen
		}
		return nil
	})
	return ids, err
}

// picker hosts huh's list, with a footer that fits a narrow terminal.
type picker struct {
	list   *huh.MultiSelect[string]
	stacks int
	chosen []string
	width  int
	// hint answers an Enter with nothing chosen.
	hint                        bool
	done, accepted, interrupted bool
}

func newPicker(title string, stacks []project.Status, width int) *picker {
	const prefix, statusWidth = len("> [x] "), len("  UPDATE_ROLLBACK_COMPLETE")
	nameWidth := 0
	for _, s := range stacks {
		nameWidth = max(nameWidth, min(plain.of(s.ID).width(), width-prefix-statusWidth))
	}
	var options []huh.Option[string]
	for _, s := range stacks {
		// The label is what the filter searches, so it is whole and has no colour.
		label := plain.of(s.ID).padded(nameWidth).text + "  " + statusSpan(s.Status).text
		if s.Orphan {
			label += ", orphan"
		}
		options = append(options, huh.NewOption(label, s.ID))
	}
	m := &picker{stacks: len(stacks)}
	m.list = huh.NewMultiSelect[string]().Title(clean(title) + " ").Value(&m.chosen)
	theme := pickerTheme()
	m.list.WithTheme(huh.ThemeFunc(func(bool) *huh.Styles { return theme }))
	m.list.WithKeyMap(huh.NewDefaultKeyMap())
	m.list.Options(options...).Focus()
	return m
}

// pickerTheme needs no query for the background: it uses the terminal's palette.
func pickerTheme() *huh.Styles {
	theme := huh.ThemeBase(true)
	styles := &theme.Focused
	styles.Base = lipgloss.NewStyle()
	styles.Title = lipgloss.NewStyle().Bold(true)
	styles.MultiSelectSelector = styles.MultiSelectSelector.Foreground(lipgloss.Cyan)
	styles.SelectedPrefix = lipgloss.NewStyle().SetString("[x] ").Foreground(lipgloss.Green)
	styles.SelectedOption = lipgloss.NewStyle().Bold(true)
	return theme
}

func (m *picker) Init() tea.Cmd { return nil }

func (m *picker) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.done {
		return m, nil
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width = msg.Width
		m.list.Width(msg.Width).Height(max(2, min(m.stacks+1, msg.Height-4)))
	case wipe:
		m.done = true
	case tea.KeyPressMsg:
		if !m.press(msg.String()) {
			return m, nil
		}
		// To huh, the x of a name typed at the list would choose whatever is under the cursor.
		edits := msg.Text != "" && msg.Text != " " && msg.Text != "/" || msg.Code == tea.KeyBackspace && m.filtered()
		if edits && !m.list.GetFiltering() {
			m.list.Update(tea.KeyPressMsg{Code: '/', Text: "/"})
		}
	}
	if m.done {
		return m, tea.Quit
	}
	_, cmd := m.list.Update(msg)
	return m, cmd
}

// press acts on a key, and reports whether there is more to do about it.
func (m *picker) press(key string) bool {
	m.hint = false
	_, listed := m.list.Hovered()
	switch {
	case key == "ctrl+c":
		m.done, m.interrupted = true, true
	case m.list.GetFiltering() && (key == "space" || key == "ctrl+a"):
		// To huh, a space is part of the filter until Enter has ended that.
		if listed {
			m.list.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
		}
		return listed
	case m.list.GetFiltering():
		// Moving down an empty list would leave huh's cursor out of range.
		return listed || key != "down" && key != "ctrl+n" && key != "ctrl+d"
	case key == "enter":
		m.accepted = len(m.chosen) > 0
		m.done, m.hint = m.accepted, !m.accepted
	case key == "esc":
		m.done = !m.filtered()
	}
	return true
}

// filtered reports whether Esc has a filter to clear.
func (m *picker) filtered() bool {
	for _, binding := range m.list.KeyBinds() {
		if binding.Enabled() && binding.Help().Key == "esc" {
			return true
		}
	}
	return false
}

func (m *picker) View() tea.View {
	if m.done || m.width == 0 {
		return tea.NewView("")
	}
	state, keys := plain.of(fmt.Sprintf("%d of %d chosen", len(m.chosen), m.stacks)), "type to filter, space choose, ^A all, enter go, esc leave"
	switch _, listed := m.list.Hovered(); {
	case !listed:
		keys = "no stack matches; backspace to change the filter"
	case m.hint:
		state = caution.of("Nothing is chosen yet: press space on a stack.")
	case m.list.GetFiltering():
		keys = "type to filter, space choose, ^A all of these"
	case m.filtered():
		keys = "space choose, ^A all, enter go, esc clear filter"
	}
	footer := &page{colour: true}
	footer.line(0, state)
	footer.line(0, faint.of(keys))
	lines := strings.Split(m.list.View()+"\n"+strings.TrimSuffix(footer.String(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = ansi.Truncate(strings.TrimRight(line, " "), m.width, "…")
	}
	return tea.NewView(strings.Join(lines, "\n"))
}
