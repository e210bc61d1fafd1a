package call

// Nested returns a scope of the same job in which no function counts as the job's own:
// for a template that is rendered outside any function, as the master renders pillar.
func (s *Scope) Nested() *Scope {
	derived := *s
	derived.depth++
	return &derived
}
