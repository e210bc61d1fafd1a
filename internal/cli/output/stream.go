package output

// Lines writes part of a command's output, with the minion's id before each line.
func (p *Printer) Lines(id, text string) error {
	out := p.newPage()
	for _, line := range splitLines(text) {
		out.line(Plain, 0, id, ": ", line)
	}
	_, err := p.Out.Write(out.text)
	return err
}

// Step writes the line of a state that has just finished.
func (p *Printer) Step(id string, s State) error {
	outcome, color := s.outcome()
	return p.Text(color, id+": "+indented(outcome+" "+s.Type+" "+s.Name, 4))
}
