package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// digests each name two functions: NAME of a string, and fileNAME of a file.
var digests = map[string]digest{
	"md5":          {md5.New, hex.EncodeToString},
	"sha1":         {sha1.New, hex.EncodeToString},
	"sha256":       {sha256.New, hex.EncodeToString},
	"sha512":       {sha512.New, hex.EncodeToString},
	"base64sha256": {sha256.New, base64.StdEncoding.EncodeToString},
	"base64sha512": {sha512.New, base64.StdEncoding.EncodeToString},
}

type digest struct {
	newHash func() hash.Hash
	encode  func([]byte) string
}

func (d digest) ofText(text string) string {
	h := d.newHash()
	h.Write([]byte(text))
	return d.encode(h.Sum(nil))
}

func base64Encode(data string) string {
	return base64.StdEncoding.EncodeToString([]byte(data))
}

func base64Decode(args []cty.Value) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	return utf8Value(string(data))
}

func utf8Value(data string) (cty.Value, error) {
	if !utf8.ValidString(data) {
		return cty.NilVal, errors.New("the bytes are not UTF-8")
	}
	return cty.StringVal(data), nil
}

func charset(name cty.Value) (encoding.Encoding, error) {
	enc, err := ianaindex.IANA.Encoding(name.AsString())
	if err == nil && enc == nil {
		err = errors.New("the character encoding is not supported")
	}
	return enc, err
}

func textEncodeBase64(args []cty.Value) (cty.Value, error) {
	enc, err := charset(args[1])
	if err != nil {
		return cty.NilVal, err
	}
	data, err := enc.NewEncoder().Bytes([]byte(args[0].AsString()))
	return cty.StringVal(base64Encode(string(data))), err
}

func textDecodeBase64(args []cty.Value) (cty.Value, error) {
	enc, err := charset(args[1])
	if err != nil {
		return cty.NilVal, err
	}
	data, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	text, err := enc.NewDecoder().String(string(data))
	if err != nil || strings.ContainsRune(text, utf8.RuneError) {
		return cty.NilVal, errors.New("the bytes are not valid in that character encoding")
	}
	return cty.StringVal(text), nil
}
