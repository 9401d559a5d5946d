package drivers

import "slices"

// errOf drops a call's output.
func errOf[T any](_ T, err error) error { return err }

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	return each(steps, func(step func() error) error { return step() })
}

func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}

// ifAny makes one call for all the items, unless there are none.
func ifAny[T any](items []T, do func([]T) error) error {
	if len(items) == 0 {
		return nil
	}
	return do(items)
}

// without returns the items that others lacks.
func without[T any](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return !differ(item, other) })
	})
}

// reconcile removes what only old has, then adds what only now has.
func reconcile[T any](old, now []T, add, remove func(T) error) error {
	if err := each(without(old, now), func(item T) error { return unlessAbsent(remove(item)) }); err != nil {
		return err
	}
	return each(without(now, old), add)
}

func convert[From, To any](items []From, to func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, to(item))
	}
	return converted
}

func or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

func orZero[T any](value *T) T { return or(value, *new(T)) }
