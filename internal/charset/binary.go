package charset

import (
	"encoding/binary"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// wordSize is that of each length, count and OID in the binary forms of arrays and records.
const wordSize = 4

// InBinary applies Decode or Encode to the text inside a value's binary form, as PostgreSQL does for its clients.
func InBinary(t types.Type, data string, convert func(string) (string, error)) (string, error) {
	switch t.ID {
	case types.TextID, types.VarcharID, types.BpcharID, types.NameID, types.UnknownID, types.JSONID, types.EnumID,
		types.JSONBID, types.JSONPathID: // whose first byte, a version, is the same in every encoding
		return convert(data)
	case types.ArrayID:
		const fixedWords = 3
		if len(data) < wordSize {
			return "", errMalformed()
		}
		return inMembers(t, data, wordSize*(fixedWords+2*int(word(data))), convert)
	case types.RecordID:
		return inMembers(t, data, wordSize, convert)
	default:
		return data, nil
	}
}

// inMembers converts what follows a header: values that begin with their lengths, and in a record with their OIDs before that.
func inMembers(t types.Type, data string, header int, convert func(string) (string, error)) (string, error) {
	if header < 0 || header > len(data) {
		return "", errMalformed()
	}
	out := []byte(data[:header])
	for place, rest := 0, data[header:]; rest != ""; place++ {
		var member types.Type
		if t.ID == types.ArrayID {
			member = t.Element()
		} else if len(rest) >= wordSize {
			if member, _ = types.ByOID(uint32(word(rest))); place < len(t.Fields()) {
				member = t.Fields()[place].Type
			}
			out, rest = append(out, rest[:wordSize]...), rest[wordSize:]
		}
		if len(rest) < wordSize || int(word(rest)) > len(rest)-wordSize {
			return "", errMalformed()
		}
		length := int(word(rest))
		if length < 0 { // a null
			out, rest = append(out, rest[:wordSize]...), rest[wordSize:]
			continue
		}
		value, err := InBinary(member, rest[wordSize:wordSize+length], convert)
		if err != nil {
			return "", err
		}
		out, rest = append(binary.BigEndian.AppendUint32(out, uint32(len(value))), value...), rest[wordSize+length:]
	}
	return string(out), nil
}

func word(s string) int32 { return int32(binary.BigEndian.Uint32([]byte(s[:wordSize]))) }

func errMalformed() error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "incorrect binary data format")
}
