package filters

import (
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// Python's itertools, and zip.
func combinatoricFilters() table {
	return table{
		"zip":                           zip,
		"zip_longest":                   zipLongest,
		"compress":                      binary("selectors", compress),
		"product":                       product,
		"permutations":                  selections("r?", func(chosen []int, next int) bool { return !slices.Contains(chosen, next) }),
		"combinations":                  selections("r", func(chosen []int, next int) bool { return len(chosen) == 0 || next > chosen[len(chosen)-1] }),
		"combinations_with_replacement": selections("r", func(chosen []int, next int) bool { return len(chosen) == 0 || next >= chosen[len(chosen)-1] }),
	}
}

// iterables reads every positional argument as a list, and returns the one keyword that may follow.
func iterables(c *jinja.Call, keyword string) (lists [][]value.Value, lengths []int, option value.Value, err error) {
	for name := range c.Named.Names() {
		if name != keyword {
			return nil, nil, nil, fmt.Errorf("unknown argument %q", name)
		}
	}
	for _, argument := range c.Args {
		items, err := jinja.Iterate(argument)
		if err != nil {
			return nil, nil, nil, err
		}
		lists, lengths = append(lists, items), append(lengths, len(items))
	}
	return lists, lengths, c.Named.At(keyword), nil
}

func zip(c *jinja.Call) (value.Value, error) {
	lists, lengths, strict, err := iterables(c, "strict")
	if err != nil {
		return nil, err
	}
	if value.Truthy(strict) && slices.Min(lengths) != slices.Max(lengths) {
		return nil, errors.New("the lists differ in length")
	}
	return rows(lists, slices.Min(lengths), nil), nil
}

func zipLongest(c *jinja.Call) (value.Value, error) {
	lists, lengths, filler, err := iterables(c, "fillvalue")
	if err != nil {
		return nil, err
	}
	return rows(lists, slices.Max(lengths), filler), nil
}

func rows(columns [][]value.Value, count int, filler value.Value) *value.List {
	list := value.NewList()
	for i := range count {
		row := slices.Repeat(value.Tuple{filler}, len(columns))
		for j, column := range columns {
			if i < len(column) {
				row[j] = column[i]
			}
		}
		list.Append(row)
	}
	return list
}

func compress(items, selectors []value.Value) (*value.List, error) {
	list := value.NewList()
	for i, item := range items[:min(len(items), len(selectors))] {
		if value.Truthy(selectors[i]) {
			list.Append(item)
		}
	}
	return list, nil
}

func product(c *jinja.Call) (value.Value, error) {
	lists, _, option, err := iterables(c, "repeat")
	if err != nil {
		return nil, err
	}
	repeat, ok := option.(int)
	if option == nil {
		repeat, ok = 1, true
	}
	if !ok || repeat < 0 || repeat > value.MaxDepth {
		return nil, fmt.Errorf("repeat must be a whole number from 0 to %d", value.MaxDepth)
	}
	return choose(slices.Repeat(lists, repeat), func([]int, int) bool { return true })
}

func selections(lengthName string, allowed func(chosen []int, next int) bool) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		var items []value.Value
		var given value.Value
		if err := c.Unpack("iterable", &items, lengthName, &given); err != nil {
			return nil, err
		}
		length, ok := given.(int)
		if given == nil {
			length, ok = len(items), true
		}
		if !ok || length < 0 || length > value.MaxDepth {
			return nil, fmt.Errorf("r must be a whole number from 0 to %d", value.MaxDepth)
		}
		return choose(slices.Repeat([][]value.Value{items}, length), allowed)
	}
}

// choose lists the tuples that take one allowed item from each pool.
func choose(pools [][]value.Value, allowed func(chosen []int, next int) bool) (value.Value, error) {
	const maxTries = 32 * maxItems
	list, tries := value.NewList(), 0
	var extend func(chosen []int) bool
	extend = func(chosen []int) bool {
		if len(chosen) == len(pools) {
			row := make(value.Tuple, len(chosen))
			for i, index := range chosen {
				row[i] = pools[i][index]
			}
			list.Append(row)
			return list.Len()*max(len(row), 1) <= maxItems
		}
		for next := range pools[len(chosen)] {
			if tries++; tries > maxTries || allowed(chosen, next) && !extend(append(chosen, next)) {
				return false
			}
		}
		return true
	}
	if !extend(nil) {
		return nil, errTooMany
	}
	return list, nil
}
