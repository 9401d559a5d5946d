package drivers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// says reports whether the cloud's error holds one of the signs, in its code or message.
func says(err error, signs ...string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.ContainsFunc(signs, func(sign string) bool {
		return strings.Contains(api.ErrorCode(), sign) || strings.Contains(api.ErrorMessage(), sign)
	})
}

// unless drops an error that has one of the signs.
func unless(err error, signs ...string) error {
	if says(err, signs...) {
		return nil
	}
	return err
}

// gone reports whether the cloud says that something does not exist. A bare 404
// does not count: a wrong endpoint gives that too.
func gone(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return false
	}
	code := api.ErrorCode()
	return strings.HasPrefix(code, "NoSuch") || strings.Contains(code, "NotFound") && code != "NotFound" ||
		code == "ValidationError" && strings.Contains(api.ErrorMessage(), "not found")
}

func unlessGone(err error) error {
	if gone(err) {
		return nil
	}
	return err
}

// unlessAbsent is for removing a part of a resource. A rollback removes what an
// update failed to add, and what the cloud finds malformed was never there.
func unlessAbsent(err error) error {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code := api.ErrorCode()
		if code == "InvalidInput" || code == "InvalidParameterValue" || code == "ValidationError" || strings.HasSuffix(code, ".Malformed") {
			return nil
		}
	}
	return unlessGone(err)
}

// found turns the outcome of a read into whether the thing exists.
func found[T any](_ T, err error) (bool, error) { return err == nil, unlessGone(err) }

// refused reports whether a call certainly had no effect.
func refused(err error) bool {
	if _, invalid := errors.AsType[smithy.InvalidParamsError](err); invalid {
		return true
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	return ok && response.HTTPStatusCode()/100 == 4
}

// explain cuts the SDK's error down to the call and the cloud's own words.
func explain(err error) error {
	operation, isCall := errors.AsType[*smithy.OperationError](err)
	api, isAnswer := errors.AsType[smithy.APIError](err)
	if !isCall || !isAnswer {
		return err
	}
	return fmt.Errorf("%s %s: %s: %s", operation.Service(), operation.Operation(), api.ErrorCode(), api.ErrorMessage())
}
