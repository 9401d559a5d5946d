package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kloi/kloi/graph/suggest"
)

const (
	maxStackName = 128
	maxID        = 255
	accountWidth = 12
	digits       = "0123456789"
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	letters      = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// madeOf reports whether text has some of these characters, and no others.
func madeOf(text, characters string) bool { return text != "" && strings.Trim(text, characters) == "" }

func checkStackName(name string) error {
	switch {
	case len(name) > maxStackName:
		return fmt.Errorf("it has %d characters, and AWS allows %d; shorten it", len(name), maxStackName)
	case madeOf(name, letters+digits+"-") && madeOf(name[:1], letters):
		return nil
	case madeOf(name, letters+digits+"-_. ") && madeOf(name[:1], letters):
		return fmt.Errorf("AWS allows only letters, digits and hyphens in %q; write %q", name, strings.NewReplacer("_", "-", ".", "-", " ", "-").Replace(name))
	}
	return fmt.Errorf("AWS does not allow %q; start with a letter, and use only letters, digits and hyphens", name)
}

func checkID(id string) error {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./@:", r)
	}
	if id == "" || len(id) > maxID || id[0] == '-' || strings.ContainsFunc(id, isOdd) {
		return fmt.Errorf("%q would be hard to type; use up to %d letters, digits and - _ . / @ :, with no hyphen first", id, maxID)
	}
	return nil
}

// CheckRegion checks only the shape, so that a new region needs no new kloi.
func CheckRegion(region string) error {
	words := strings.Split(region, "-")
	last := len(words) - 1
	if last < 2 || !madeOf(words[last], digits) || slices.ContainsFunc(words[:last], func(word string) bool { return !madeOf(word, lowerCase) }) {
		return fmt.Errorf("%q is not a region; write one such as eu-west-1", region)
	}
	return nil
}

func checkCapability(capability string) error {
	known := []string{"CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"}
	if slices.Contains(known, capability) {
		return nil
	}
	return fmt.Errorf("there is no capability %q%s", capability, suggest.Hint("CAPABILITY_"+strings.TrimPrefix(strings.ToUpper(capability), "CAPABILITY_"), known))
}

func checkLogicalID(id string) error {
	if !madeOf(id, letters+digits) {
		return fmt.Errorf("%q is not a name that a template can hold; use only letters and digits", id)
	}
	return nil
}

func checkBucket(name string) error {
	if len(name) < 3 || !madeOf(name, letters+digits+"-._") {
		return errors.New(`give the bucket's name alone, as in "my-bucket", with no s3:// or path`)
	}
	return nil
}

func checkAccount(account string) error {
	if len(account) != accountWidth || !madeOf(account, digits) {
		return fmt.Errorf("%q is not an account id; give its %d digits, in quotes", account, accountWidth)
	}
	return nil
}

// isARN reports whether text is the ARN of something in an account, whose name has the prefix.
func isARN(text, service, prefix string) bool {
	parts := strings.SplitN(text, ":", 6)
	return len(parts) == 6 && parts[0] == "arn" && strings.HasPrefix(parts[1], "aws") && parts[2] == service &&
		checkAccount(parts[4]) == nil && strings.HasPrefix(parts[5], prefix) && len(parts[5]) > len(prefix)
}

func checkRole(arn string) error {
	if !isARN(arn, "iam", "role/") {
		return fmt.Errorf("%q is not a role's ARN; write arn:aws:iam::123456789012:role/NAME", arn)
	}
	return nil
}

// checkServiceRole also takes "", which asks for no role.
func checkServiceRole(arn string) error {
	if arn == "" {
		return nil
	}
	return checkRole(arn)
}

func checkTopic(arn string) error {
	if !isARN(arn, "sns", "") {
		return fmt.Errorf("%q is not a topic's ARN; write arn:aws:sns:REGION:123456789012:NAME", arn)
	}
	return nil
}

func checkCommand(line string) error {
	if strings.TrimSpace(line) == "" {
		return errors.New("the command is empty; write one, or remove it")
	}
	return nil
}
