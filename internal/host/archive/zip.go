package archive

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"

	"github.com/natron-cm/natron/internal/host/files"
)

// From the ZIP specification, PKWARE's APPNOTE.
const (
	madeOnUnix, madeOnMac       = 3, 19
	flagEncrypted, flagTrailing = 1, 8
	encryptionHeaderSize        = 12
)

const maxLinkText = 4096

func (a Archive) eachInZip(ctx context.Context, r io.Reader, visit visitor) error {
	random, ok := r.(io.ReaderAt)
	if !ok {
		data, err := a.Content.Read(ctx)
		if err != nil {
			return err
		}
		random = bytes.NewReader(data)
	}
	zipped, err := zip.NewReader(random, a.Content.Size())
	if err != nil {
		return fmt.Errorf("not a zip archive, or a damaged one: %w", err)
	}
	for _, f := range zipped.File {
		m, err := a.zipMember(f)
		if err == nil {
			err = visit(m, func() (io.Reader, error) { return a.openInZip(f) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a Archive) zipMember(f *zip.File) (Member, error) {
	m := Member{Name: f.Name, Size: f.FileInfo().Size(), Modified: f.Modified}
	if system := f.CreatorVersion >> 8; system != madeOnUnix && system != madeOnMac {
		m.Name = strings.ReplaceAll(m.Name, `\`, "/")
	} else if f.Mode().Perm() != 0 {
		m.Mode = new(f.Mode() & files.ModeBits)
	}
	if f.Mode().IsDir() || strings.HasSuffix(m.Name, "/") {
		m.Kind = Folder
		return m, nil
	}
	isLink := f.Mode()&fs.ModeSymlink != 0
	if !isLink && f.Flags&flagEncrypted == 0 {
		return m, nil
	}
	r, err := a.openInZip(f) // A wrong password shows here, before anything is written.
	if err != nil || !isLink {
		return m, err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxLinkText))
	m.Kind, m.Link = Symlink, string(text)
	return m, err
}

var errPassword = errors.New("the archive is password-protected, and the password is missing or wrong")

func (a Archive) openInZip(f *zip.File) (io.Reader, error) {
	if f.Flags&flagEncrypted == 0 {
		return f.Open()
	}
	if f.Method != zip.Store && f.Method != zip.Deflate {
		return nil, errors.New("the archive has AES encryption or a compression that is not implemented")
	}
	raw, err := f.OpenRaw()
	if err != nil {
		return nil, err
	}
	var plain io.Reader = newDecrypter(raw, a.Password)
	var header [encryptionHeaderSize]byte
	if _, err := io.ReadFull(plain, header[:]); err != nil {
		return nil, err
	}
	check := byte(f.CRC32 >> 24)
	if f.Flags&flagTrailing != 0 {
		check = byte(f.ModifiedTime >> 8)
	}
	if a.Password == "" || header[encryptionHeaderSize-1] != check {
		return nil, errPassword
	}
	if f.Method == zip.Deflate {
		plain = flate.NewReader(plain)
	}
	return &checked{Reader: plain, sum: crc32.NewIEEE(), want: f.CRC32}, nil
}

// decrypter undoes the traditional PKWARE cipher.
type decrypter struct {
	io.Reader
	keys [3]uint32
}

func newDecrypter(r io.Reader, password string) *decrypter {
	d := &decrypter{Reader: r, keys: [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, b := range []byte(password) {
		d.absorb(b)
	}
	return d
}

func (d *decrypter) absorb(b byte) {
	step := func(crc uint32, b byte) uint32 { return crc32.IEEETable[byte(crc)^b] ^ crc>>8 }
	d.keys[0] = step(d.keys[0], b)
	d.keys[1] = (d.keys[1]+d.keys[0]&0xff)*134775813 + 1
	d.keys[2] = step(d.keys[2], byte(d.keys[1]>>24))
}

func (d *decrypter) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	for i := range p[:n] {
		key := d.keys[2] | 2
		p[i] ^= byte(key * (key ^ 1) >> 8)
		d.absorb(p[i])
	}
	return n, err
}

// checked catches the one wrong password in 256 that gets past the header.
type checked struct {
	io.Reader
	sum  hash.Hash32
	want uint32
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && c.sum.Sum32() != c.want {
		return n, errPassword
	}
	return n, err
}
