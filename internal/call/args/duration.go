package args

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDuration reads a positive length of time: seconds, or a number with a unit from ms to d.
func ParseDuration(text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	number, inDays := strings.CutSuffix(text, "d")
	unit := time.Second
	if inDays {
		unit = 24 * time.Hour
	}
	if n, plain := strconv.ParseFloat(number, 64); plain == nil && n < float64(1<<62/unit) && n > 0 {
		length, err = time.Duration(n*float64(unit)), nil
	}
	if err != nil || length <= 0 {
		return 0, fmt.Errorf("%q is not a length of time, such as 90, 30m, 12h or 7d", text)
	}
	return length, nil
}
