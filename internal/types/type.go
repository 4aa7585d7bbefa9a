// Package types names the SQL types, and says how each is stored.
package types

// ID is a type without its modifier or element type.
type ID uint8

// The types. Those from AnyID on appear only in function signatures.
const (
	UnknownID ID = iota // a quoted literal, NULL or a parameter that has no type yet
	BoolID
	Int2ID
	Int4ID
	Int8ID
	Float4ID
	Float8ID
	NumericID
	TextID
	VarcharID
	BpcharID
	NameID
	ByteaID
	UUIDID
	DateID
	TimeID
	TimestampID
	TimestamptzID
	IntervalID
	JSONID
	JSONBID
	JSONPathID
	OIDID
	TimetzID
	BitID
	VarbitID
	CharID // "char", of one byte
	RegclassID
	RegtypeID
	RegprocID
	RegprocedureID
	RegnamespaceID
	RegroleID
	XIDID
	ACLItemID
	NodeTreeID
	VoidID
	ArrayID
	RecordID
	EnumID
	DomainID // only definitions have it: a plan has the domain's Underlying type
	InetID
	CidrID
	Int4RangeID
	Int8RangeID
	NumRangeID
	DateRangeID
	TSRangeID
	TstzRangeID
	Int4MultirangeID
	Int8MultirangeID
	NumMultirangeID
	DateMultirangeID
	TSMultirangeID
	TstzMultirangeID

	AnyID
	AnyElementID
	AnyArrayID
	AnyNonArrayID
	AnyCompatibleID
	AnyCompatibleArrayID
	AnyEnumID
	AnyRangeID
	AnyMultirangeID
)

// Type is an SQL type. It is a plain comparable value.
type Type struct {
	ID ID
	// Elem is an array's element type. The modifier and the definition then describe the element.
	Elem ID
	// vector marks the arrays int2vector and oidvector, which count from 0 and have a text form of their own.
	vector bool
	// mod is PostgreSQL's typmod plus one, so that the zero value has none.
	mod int32
	// defined is set for a record with known fields, an enum and a domain. It is interned, so equal types compare equal.
	defined *interned
}

// Field is one named part of a record.
type Field struct {
	Name string
	// Type is never a domain. Domain is the one that the field was declared with, and is otherwise Unknown.
	Type, Domain Type
	// Collation is empty for the default.
	Collation string
}

// The types with no modifier.
var (
	Unknown     = Type{ID: UnknownID}
	Bool        = Type{ID: BoolID}
	Int2        = Type{ID: Int2ID}
	Int4        = Type{ID: Int4ID}
	Int8        = Type{ID: Int8ID}
	Float4      = Type{ID: Float4ID}
	Float8      = Type{ID: Float8ID}
	Numeric     = Type{ID: NumericID}
	Text        = Type{ID: TextID}
	Varchar     = Type{ID: VarcharID}
	Bpchar      = Type{ID: BpcharID}
	Name        = Type{ID: NameID}
	Bytea       = Type{ID: ByteaID}
	UUID        = Type{ID: UUIDID}
	Date        = Type{ID: DateID}
	Time        = Type{ID: TimeID}
	Timestamp   = Type{ID: TimestampID}
	Timestamptz = Type{ID: TimestamptzID}
	Interval    = Type{ID: IntervalID}
	JSON        = Type{ID: JSONID}
	JSONB       = Type{ID: JSONBID}
	OID         = Type{ID: OIDID}
	Timetz      = Type{ID: TimetzID}
	Bit         = Type{ID: BitID}
	Varbit      = Type{ID: VarbitID}
	Inet        = Type{ID: InetID}
	Cidr        = Type{ID: CidrID}
	Void        = Type{ID: VoidID}
	Record      = Type{ID: RecordID} // in a signature: any record

	Char         = Type{ID: CharID}
	Regclass     = Type{ID: RegclassID}
	Regtype      = Type{ID: RegtypeID}
	Regproc      = Type{ID: RegprocID}
	Regprocedure = Type{ID: RegprocedureID}
	Regnamespace = Type{ID: RegnamespaceID}
	Regrole      = Type{ID: RegroleID}
	XID          = Type{ID: XIDID}
	ACLItem      = Type{ID: ACLItemID}
	NodeTree     = Type{ID: NodeTreeID}
	Int2Vector   = Type{ID: ArrayID, Elem: Int2ID, vector: true}
	OIDVector    = Type{ID: ArrayID, Elem: OIDID, vector: true}

	Any                = Type{ID: AnyID}
	AnyElement         = Type{ID: AnyElementID}
	AnyArray           = Type{ID: AnyArrayID}
	AnyNonArray        = Type{ID: AnyNonArrayID}
	AnyCompatibleArray = Type{ID: AnyCompatibleArrayID}
	AnyEnum            = Type{ID: AnyEnumID}
	AnyRange           = Type{ID: AnyRangeID}
	AnyMultirange      = Type{ID: AnyMultirangeID}
)

// modHeader is what PostgreSQL adds to the typmods of numeric and the character types.
const modHeader = 4

// Modifier is PostgreSQL's typmod: -1 if there is none.
func (t Type) Modifier() int32 { return t.mod - 1 }

// WithModifier returns t with PostgreSQL's typmod mod.
func (t Type) WithModifier(mod int32) Type {
	t.mod = mod + 1
	return t
}

// Base drops the modifier.
func (t Type) Base() Type { return t.WithModifier(-1) }

// NumericOf returns numeric(precision, scale).
func NumericOf(precision, scale int) Type {
	return Numeric.WithModifier(int32(precision<<16|scale&0x7ff) + modHeader)
}

// PrecisionScale returns the p and s of numeric(p, s).
func (t Type) PrecisionScale() (precision, scale int, ok bool) {
	if t.ID != NumericID || t.mod == 0 {
		return 0, 0, false
	}
	packed := int(t.Modifier() - modHeader)
	return packed >> 16, (packed&0x7ff ^ 0x400) - 0x400, true
}

// Digits returns how many digits an exact type has before and after the point.
func (t Type) Digits() (whole, scale int, ok bool) {
	switch t {
	case Int2:
		return 5, 0, true
	case Int4:
		return 10, 0, true
	case Int8:
		return 19, 0, true
	}
	precision, scale, ok := t.PrecisionScale()
	return precision - scale, scale, ok
}

// WithLength returns varchar(n), char(n) or their like for bits.
func (t Type) WithLength(n int) Type {
	if t.Category() == BitCategory {
		return t.WithModifier(int32(n))
	}
	return t.WithModifier(int32(n) + modHeader)
}

// Length returns the n of WithLength.
func (t Type) Length() (n int, ok bool) {
	if t.Category() == BitCategory {
		return int(t.Modifier()), t.mod != 0
	}
	return int(t.Modifier() - modHeader), t.mod != 0 && (t.ID == VarcharID || t.ID == BpcharID)
}

// ArrayOf returns the array type of elem. As in PostgreSQL, an array of arrays is the same type.
func ArrayOf(elem Type) Type {
	if elem.ID != ArrayID {
		elem.ID, elem.Elem = ArrayID, elem.ID
	}
	return elem
}

// Element returns an array type's element type.
func (t Type) Element() Type {
	t.ID, t.Elem, t.vector = t.Elem, 0, false
	return t
}

// IsInteger reports whether t is int2, int4 or int8.
func (t Type) IsInteger() bool { return t.ID == Int2ID || t.ID == Int4ID || t.ID == Int8ID }

// IsTimestamp reports whether t is timestamp, with or without time zone.
func (t Type) IsTimestamp() bool { return t.ID == TimestampID || t.ID == TimestamptzID }

// IsFloat reports whether t is float4 or float8.
func (t Type) IsFloat() bool { return t.ID == Float4ID || t.ID == Float8ID }

// NamesObject reports whether t is one of the reg* types: an OID whose text is an object's name.
func (t Type) NamesObject() bool { return RegclassID <= t.ID && t.ID <= RegroleID }

// IsUnsigned reports whether t has the 32 bits of an OID.
func (t Type) IsUnsigned() bool { return t.ID == OIDID || t.ID == XIDID || t.NamesObject() }

// IsVector reports whether t is int2vector or oidvector.
func (t Type) IsVector() bool { return t.vector }

// IsPseudo reports whether t only stands for other types in a signature.
func (t Type) IsPseudo() bool { return t.ID >= AnyID }
