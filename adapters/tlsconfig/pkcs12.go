package tlsconfig

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"software.sslmate.com/src/go-pkcs12"
)

// go-pkcs12 opens a store of two shapes only: one key under the store's own
// password, or certificates that keytool has marked. Users also have several keys,
// a key with another password, and openssl -nokeys. So this file takes a store
// apart (RFC 7292), and hands the library each encrypted part in the first shape.

var (
	oidData        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1}
	oidKeyBag      = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 1}
	oidShroudedBag = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 2}
	oidCertBag     = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 10, 1, 3}
	oidSHA1        = asn1.ObjectIdentifier{1, 3, 14, 3, 2, 26}

	errDamagedPKCS12 = errors.New("is not JKS, PKCS12 or PEM, or is damaged")
)

// typed is the shape of a ContentInfo, a SafeBag and a CertBag, less any attributes.
type typed struct {
	Type    asn1.ObjectIdentifier
	Content asn1.RawValue `asn1:"explicit,tag:0"`
}

func newTyped(kind asn1.ObjectIdentifier, der []byte) typed {
	return typed{kind, asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: der}}
}

// octets returns the content, which is an octet string, or nil.
func (t typed) octets() (octets []byte) {
	_, _ = asn1.Unmarshal(t.Content.Bytes, &octets) // nil fails to parse at the next step
	return octets
}

// parts returns what a data ContentInfo holds: safes at the top, and bags within a safe.
func (t typed) parts() (parts []typed, err error) {
	if _, err := asn1.Unmarshal(t.octets(), &parts); err != nil {
		return nil, errDamagedPKCS12
	}
	return parts, nil
}

func (s *store) addPKCS12(data []byte, password string) error {
	var pfx struct {
		Version int
		Safes   typed
	}
	if _, err := asn1.Unmarshal(data, &pfx); err != nil {
		return errDamagedPKCS12
	}
	// The library checks the password, and with it the store's integrity, before the shape.
	if _, err := pkcs12.DecodeTrustStore(data, password); errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return errWrongPassword
	}
	safes, err := pfx.Safes.parts()
	for i := 0; err == nil && i < len(safes); i++ {
		if safes[i].Type.Equal(oidData) {
			err = s.addBags(safes[i])
		} else {
			err = s.addEncryptedSafe(safes[i], password)
		}
	}
	return err
}

func (s *store) addBags(safe typed) error {
	bags, err := safe.parts()
	for _, bag := range bags {
		switch der := bag.Content.Bytes; {
		case bag.Type.Equal(oidKeyBag):
			s.keys = append(s.keys, func(string) (crypto.PrivateKey, error) { return parseKey(der) })
		case bag.Type.Equal(oidShroudedBag):
			s.keys = append(s.keys, func(password string) (crypto.PrivateKey, error) { return openPKCS8(der, password) })
		case bag.Type.Equal(oidCertBag):
			var certificate typed
			_, _ = asn1.Unmarshal(der, &certificate) // an empty one fails next
			if err := s.addCertificate(certificate.octets()); err != nil {
				return err
			}
		}
	}
	return err
}

func (s *store) addEncryptedSafe(safe typed, password string) error {
	data, err := withPlaceholderKey(safe, password)
	if err != nil {
		return errDamagedPKCS12
	}
	_, first, rest, err := pkcs12.DecodeChain(data, password)
	switch {
	case errors.Is(err, pkcs12.ErrDecryption):
		return errWrongPassword
	case err != nil:
		return fmt.Errorf("cannot be read: %w", err)
	}
	s.certificates = append(append(s.certificates, first), rest...)
	return nil
}

// withPlaceholderKey returns a store that holds safe, and a key that nothing uses.
func withPlaceholderKey(safe typed, password string) ([]byte, error) {
	key, err1 := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	keySafe, err2 := newData(newTyped(oidKeyBag, key))
	safes, err3 := newData(newTyped(safe.Type, safe.Content.Bytes), keySafe)
	var pfx struct {
		Version int
		Safes   typed
		MAC     struct {
			Digest struct {
				Algorithm pkix.AlgorithmIdentifier
				Sum       []byte
			}
			Salt []byte
		}
	}
	mac := hmac.New(sha1.New, derive(forMAC, password, nil, 1, sha1.Size))
	mac.Write(safes.octets())
	pfx.Version, pfx.Safes, pfx.MAC.Digest.Algorithm.Algorithm, pfx.MAC.Digest.Sum = 3, safes, oidSHA1, mac.Sum(nil)
	data, err := asn1.Marshal(pfx)
	return data, errors.Join(err1, err2, err3, err)
}

func newData(parts ...typed) (typed, error) {
	der, err := asn1.Marshal(parts)
	if err == nil {
		der, err = asn1.Marshal(der)
	}
	return newTyped(oidData, der), err
}

// What [derive] makes bytes for.
const (
	forKey byte = 1 + iota
	forIV
	forMAC
)

// derive is PKCS12's key derivation with SHA-1: RFC 7292, appendix B.2.
func derive(purpose byte, password string, salt []byte, iterations, size int) (derived []byte) {
	const block = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, block)[:(len(b)+block-1)/block*block] }
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	input := slices.Concat(fill([]byte{purpose}), fill(salt), fill(wide))
	for len(derived) < size {
		sum := sha1.Sum(input)
		for range iterations - 1 {
			sum = sha1.Sum(sum[:])
		}
		derived = append(derived, sum[:]...)
		// Each block of salt and password, as a big-endian number, gains the repeated sum plus one.
		for number := range slices.Chunk(input[block:], block) {
			carry := 1
			for i := block - 1; i >= 0; i-- {
				carry += int(number[i]) + int(sum[i%sha1.Size])
				number[i], carry = byte(carry), carry>>8
			}
		}
	}
	return derived[:size]
}
