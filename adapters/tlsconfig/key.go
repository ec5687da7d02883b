package tlsconfig

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
)

// The ways of encrypting a PKCS#8 key. Lambda's MSK trigger takes only the older two, PBES1.
const (
	oidPBES2         = "1.2.840.113549.1.5.13"
	oidMD5DES        = "1.2.840.113549.1.5.3"
	oidSHA1TripleDES = "1.2.840.113549.1.12.1.3"
)

var errDamagedKey = errors.New("holds a private key that is damaged, or is not RSA, ECDSA or Ed25519")

func parseKey(der []byte) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errDamagedKey
}

// parseDecrypted blames the password for garbage, since these formats have no check of it.
func parseDecrypted(der []byte) (crypto.PrivateKey, error) {
	key, err := parseKey(der)
	if err != nil {
		return nil, errWrongPassword
	}
	return key, nil
}

func openPEMKey(block *pem.Block, password string) (crypto.PrivateKey, error) {
	switch {
	case block.Type == "ENCRYPTED PRIVATE KEY":
		return openPKCS8(block.Bytes, password)
	case block.Headers["DEK-Info"] != "":
		der, _ := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // weak, but it is what openssl genrsa -des3 made for years
		return parseDecrypted(der)
	default:
		return parseKey(block.Bytes)
	}
}

func openPKCS8(der []byte, password string) (crypto.PrivateKey, error) {
	var locked struct {
		Scheme pkix.AlgorithmIdentifier
		Data   []byte
	}
	if _, err := asn1.Unmarshal(der, &locked); err != nil || len(locked.Data) == 0 || len(locked.Data)%des.BlockSize != 0 {
		return nil, errDamagedKey
	}
	scheme := locked.Scheme.Algorithm.String()
	if scheme == oidPBES2 {
		key, _, err := pkcs8.ParsePrivateKey(der, []byte(password))
		if err != nil && (password == "" || strings.Contains(err.Error(), "incorrect password")) {
			return nil, errWrongPassword
		}
		return key, err
	}
	block, iv, err := pbes1(scheme, locked.Scheme.Parameters.FullBytes, password)
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(locked.Data))
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, locked.Data)
	return parseDecrypted(plain[:max(len(plain)-int(plain[len(plain)-1]), 0)])
}

// pbes1 derives a cipher as RFC 8018 section 6.1 does, or RFC 7292 appendix C.
func pbes1(scheme string, parameters []byte, password string) (block cipher.Block, iv []byte, err error) {
	const mostIterations = 10_000_000
	var p struct {
		Salt       []byte
		Iterations int
	}
	if _, err := asn1.Unmarshal(parameters, &p); err != nil || p.Iterations < 1 || p.Iterations > mostIterations {
		return nil, nil, errDamagedKey
	}
	switch scheme {
	case oidMD5DES:
		derived := slices.Concat([]byte(password), p.Salt)
		for range p.Iterations {
			sum := md5.Sum(derived)
			derived = bytes.Clone(sum[:])
		}
		block, err = des.NewCipher(derived[:des.BlockSize])
		return block, derived[des.BlockSize:], err
	case oidSHA1TripleDES:
		block, err = des.NewTripleDESCipher(derive(forKey, password, p.Salt, p.Iterations, 3*des.BlockSize))
		return block, derive(forIV, password, p.Salt, p.Iterations, des.BlockSize), err
	default:
		return nil, nil, fmt.Errorf("holds a key encrypted by %s, which sluice cannot read; convert it with openssl pkcs8 -topk8 -v2 aes256", scheme)
	}
}
