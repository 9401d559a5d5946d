package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// duration is a length of time as Go writes one, or a number of days.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	const day = 24 * time.Hour
	value, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		if days, notDays := strconv.ParseUint(number, 10, 64); notDays == nil && days <= uint64(math.MaxInt64/day) {
			value, err = time.Duration(days)*day, nil
		}
	}
	if err != nil || value < 0 {
		return fmt.Errorf("%q is not a length of time; write it with a unit, as in 30s, 10m, 2h or 7d", text)
	}
	*d = duration(value)
	return nil
}
