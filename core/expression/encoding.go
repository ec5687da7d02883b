package expression

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/internal/randomid"
	"github.com/sluice/sluice/core/record"
)

func encodingFunctions() []Function {
	return []Function{{
		Signature: "parseJson(string|bytes) any",
		Aliases:   []string{"json.parse"},
		Doc: "The value that JSON text stands for. " +
			"Its type is unknown, so with a schema, convert what you take from it.",
		Examples: []Example{{`parseJson('{"a": [1, 2]}').a[1]`, `2`}},
		call:     parseJSON,
	}, {
		Signature: "toJson(any) string",
		Aliases:   []string{"json.encode"},
		Doc:       "The value as compact JSON, as it would be written without a schema.",
		Examples:  []Example{{`toJson({'a': [1, null]})`, `"{\"a\":[1,null]}"`}},
		call:      toJSON,
	}, {
		Signature: "base64.encode(bytes|string) string",
		Doc:       "The bytes in base64.",
		Examples:  []Example{{`base64.encode(b'hi?')`, `"aGk/"`}},
		call:      encodeBase64(base64.StdEncoding),
	}, {
		Signature: "base64.decode(string) bytes",
		Doc:       "The bytes of base64 text, with or without its padding.",
		Examples:  []Example{{`string(base64.decode('aGk='))`, `"hi"`}},
		call:      decodeBase64(base64.RawStdEncoding),
	}, {
		Signature: "base64.encodeUrl(bytes|string) string",
		Doc:       "The bytes in the base64 of URLs and tokens.",
		Examples:  []Example{{`base64.encodeUrl(b'hi?')`, `"aGk_"`}},
		call:      encodeBase64(base64.URLEncoding),
	}, {
		Signature: "base64.decodeUrl(string) bytes",
		Doc:       "The reverse.",
		Examples:  []Example{{`string(base64.decodeUrl('aGk_'))`, `"hi?"`}},
		call:      decodeBase64(base64.RawURLEncoding),
	}, {
		Signature: "sha256(string|bytes) string",
		Doc: "The SHA-256, as 64 hexadecimal digits. Anyone can test guesses against it, " +
			"so to hide a field, use [Hash](transforms.md#hash).",
		Examples: []Example{{`sha256('abc').substring(0, 16)`, `"ba7816bf8f01cfea"`}},
		call:     digest,
	}, {
		Signature: "uuid() string",
		Doc:       "A random UUID. A record that is replayed gets another one.",
		Examples:  []Example{{`size(uuid())`, `36`}},
		call:      randomUUID,
		varies:    true,
	}, {
		Signature: "parseUrl(string) map",
		Doc: "The `scheme`, `host`, `port`, `path`, `query` and `fragment` of a URL or of a request's path. " +
			"The query is a map with the first value of each name, and a missing port is null.",
		Examples: []Example{
			{`parseUrl('https://a.org:8443/a%20b?q=x+y#top')`,
				`{"scheme":"https","host":"a.org","port":8443,"path":"/a b","query":{"q":"x y"},"fragment":"top"}`},
			{`parseUrl('/search?utm_source=mail').query.utm_source`, `"mail"`},
		},
		call:  parseURL,
		typed: urlType,
	}, {
		Signature: "inCidr(string, string|list) bool",
		Doc:       "Whether an IPv4 or IPv6 address is in a network, or in any of a list of them.",
		Examples: []Example{
			{`inCidr('10.1.2.3', '10.0.0.0/8')`, `true`}, {`inCidr('::1', ['10.0.0.0/8', 'fc00::/7'])`, `false`},
		},
		bind: bindInCIDR,
	}}
}

func parseJSON(s *Scope, args []record.Value) (record.Value, error) {
	// Two bytes can become a value, which takes room twice while it is read.
	if err := s.spend(len(args[0].Text()) * stepsPerValue); err != nil {
		return record.Value{}, err
	}
	return s.json.Parse(s.arena, args[0].Bytes())
}

func toJSON(s *Scope, args []record.Value) (record.Value, error) {
	v, err := s.plain(args[0], 0)
	if err != nil {
		return v, err
	}
	buffer := s.arena.Buffer()
	text, err := jsoncodec.Append(buffer, v)
	if err != nil {
		s.arena.Keep(buffer)
		return v, errors.New("has text that is not UTF-8") // err names the field, which may be content
	}
	return s.text(text), nil
}

func encodeBase64(encoding *base64.Encoding) implementation {
	return func(s *Scope, args []record.Value) (record.Value, error) {
		return s.text(encoding.AppendEncode(s.arena.Buffer(), args[0].Bytes())), nil
	}
}

func decodeBase64(unpadded *base64.Encoding) implementation {
	return func(s *Scope, args []record.Value) (record.Value, error) {
		text := strings.TrimRight(args[0].Text(), "=")
		decoded, err := unpadded.AppendDecode(s.arena.Bytes(len(text)), record.BytesOf(text))
		return record.Bytes(decoded), err
	}
}

func digest(s *Scope, args []record.Value) (record.Value, error) {
	sum := sha256.Sum256(args[0].Bytes())
	return s.text(hex.AppendEncode(s.arena.Buffer(), sum[:])), s.spend(2 * sha256.Size / bytesPerStep)
}

func randomUUID(s *Scope, _ []record.Value) (record.Value, error) {
	text := randomid.New(s.arena)
	return record.String(text), s.spend(len(text) / bytesPerStep)
}

func parseURL(s *Scope, args []record.Value) (record.Value, error) {
	const fieldCount = 6
	if err := s.spend(fieldCount*stepsPerValue + len(args[0].Text())*stepsPerValue); err != nil {
		return record.Value{}, err
	}
	u, err := url.Parse(args[0].Text())
	if err != nil {
		return record.Value{}, errors.New("the text is not a URL") // err quotes it
	}
	var port record.Value
	if n, err := strconv.ParseInt(u.Port(), 10, 64); err == nil {
		port = record.Int64(n)
	}
	parameters := u.Query()
	query := s.arena.Fields(len(parameters))
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		query = append(query, record.Field{Name: name, Value: record.String(parameters.Get(name))})
	}
	return record.Object(append(s.arena.Fields(fieldCount),
		record.Field{Name: "scheme", Value: record.String(u.Scheme)},
		record.Field{Name: "host", Value: record.String(u.Hostname())},
		record.Field{Name: "port", Value: port},
		record.Field{Name: "path", Value: record.String(u.Path)},
		record.Field{Name: "query", Value: record.Object(query)},
		record.Field{Name: "fragment", Value: record.String(u.Fragment)},
	)), nil
}

func urlType([]operand) *record.Schema {
	text := schemaFor(stringType)
	return structOf([]record.SchemaField{
		{Name: "scheme", Schema: text}, {Name: "host", Schema: text},
		{Name: "port", Schema: record.Optional(record.KindInt64)}, {Name: "path", Schema: text},
		{Name: "query", Schema: mapOf(text, text)}, {Name: "fragment", Schema: text},
	})
}

// appendNetworks appends the network that v spells, or those of a list.
func appendNetworks(dst []netip.Prefix, v record.Value) ([]netip.Prefix, error) {
	texts := v.Items()
	if v.Kind() != record.KindArray {
		texts = []record.Value{v}
	}
	for _, text := range texts {
		network, err := netip.ParsePrefix(text.Text())
		if err != nil {
			return nil, errors.New("a network is an address and a length, such as 10.0.0.0/8") // err quotes it
		}
		dst = append(dst, network)
	}
	return dst, nil
}

func bindInCIDR(b *binding) implementation {
	var fixed []netip.Prefix
	if given := b.args[1].constant; given != nil {
		var err error
		if fixed, err = appendNetworks(nil, *given); err != nil {
			b.fail(b.exprs[1], err)
		}
	}
	return func(_ *Scope, args []record.Value) (record.Value, error) {
		address, err := netip.ParseAddr(args[0].Text())
		if err != nil {
			return record.Value{}, errors.New("the text is not an IP address")
		}
		networks := fixed
		if networks == nil {
			networks, err = appendNetworks(nil, args[1])
		}
		address = address.Unmap().WithZone("")
		return record.Bool(slices.ContainsFunc(networks, func(n netip.Prefix) bool { return n.Contains(address) })), err
	}
}
