package explaincmd

import (
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/natron-cm/natron/internal/cli"
	"github.com/natron-cm/natron/internal/cli/output"
	"github.com/natron-cm/natron/internal/offline/explain"
	"github.com/natron-cm/natron/internal/offline/explain/graph"
)

// Graph draws the requisites.
func Graph() *urfave.Command {
	return &urfave.Command{
		Name: "graph", Usage: "draw the requisites of a host's states, or of every host's", ArgsUsage: "[HOST [SLS...]]",
		Description: aboutHosts + "Examples:\n   natron graph web1 | dot -Tsvg > web1.svg\n   natron graph web1 --format html > web1.html",
		Flags:       append(hostFlags(), cli.Text("format", "write `FORMAT`: dot (the default), mermaid or html")),
		Action:      draw,
	}
}

func draw(c *urfave.Context) error {
	chosen, err := format(c, "dot", "mermaid", "html")
	if err != nil {
		return err
	}
	subjects, title, err := subjectsOf(c)
	if err != nil {
		return err
	}
	var drawing graph.Union
	for _, subject := range subjects {
		for _, run := range subject.Runs(c.Context, c.Args().Tail()...) {
			drawing.Add(graph.New(run.Program, func(text string) string { return output.Clean(subject.Mask(text)) }))
		}
	}
	drawing.Title = output.Clean(title)
	write := map[string]func() string{"dot": drawing.DOT, "mermaid": drawing.Mermaid, "html": drawing.HTML}[chosen]
	// A stand-in's errors count only if its top file entry works on no platform.
	works := map[string]bool{}
	for _, subject := range subjects {
		works[subject.Host.Target] = works[subject.Host.Target] || subject.Host.Target != "" && subject.Errors == nil
	}
	return finish(c, write(), nil, slices.DeleteFunc(subjects, func(s *explain.Subject) bool { return works[s.Host.Target] })...)
}

func subjectsOf(c *urfave.Context) (subjects []*explain.Subject, title string, err error) {
	if c.NArg() > 0 {
		subject, err := start(c)
		return []*explain.Subject{subject}, c.Args().First(), err
	}
	site, err := open(c)
	if err != nil {
		return nil, "", err
	}
	for _, host := range site.Hosts(c.Context) {
		subjects = append(subjects, explain.Start(c.Context, site, host))
	}
	return subjects, "every host", nil
}
