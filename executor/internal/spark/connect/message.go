package connect

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. Its methods that add a field return a longer one.
type message []byte

func (m message) with(field protowire.Number, inner message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), inner)
}

func (m message) withText(field protowire.Number, text string) message {
	return m.with(field, message(text))
}

func (m message) withNumber(field protowire.Number, n uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), n)
}

// nest wraps a message in others, given their fields from the outside in.
func nest(inner message, fields ...protowire.Number) message {
	for _, field := range slices.Backward(fields) {
		inner = message{}.with(field, inner)
	}
	return inner
}

// pair is an entry of a map of strings, or a KeyValue.
func pair(key, value string) message { return message{}.withText(1, key).withText(2, value) }

var errMalformed = errors.New("a reply is malformed")

// values returns each value of a field: the content of a string or a message, or the encoding of a number.
func (m message) values(field protowire.Number) (found []message, err error) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return nil, errMalformed
		}
		value := m[protowire.SizeTag(number):size]
		if m = m[size:]; number != field {
			continue
		}
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		found = append(found, value)
	}
	return found, nil
}

// value returns a field that does not repeat, or nil.
func (m message) value(field protowire.Number) (message, error) {
	all, err := m.values(field)
	if len(all) == 0 {
		return nil, err
	}
	return all[len(all)-1], nil
}

// verbatim is a gRPC codec for messages that are encoded already.
type verbatim struct{}

func (verbatim) Name() string { return "proto" }

func (verbatim) Marshal(v any) ([]byte, error) { return *v.(*message), nil }

func (verbatim) Unmarshal(data []byte, v any) error {
	*v.(*message) = data
	return nil
}
