package bucket

import (
	"context"
	"fmt"
	"io"
	"io/fs"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// reader reads objects through gocloud.dev/blob, whatever its driver.
type reader struct {
	open func() (*blob.Bucket, error)
}

func (r reader) Read(ctx context.Context, key string) ([]byte, error) {
	b, err := r.open()
	if err != nil {
		return nil, err
	}
	data, err := b.ReadAll(ctx, key)
	return data, portable(err)
}

func (r reader) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	b, err := r.open()
	if err != nil {
		return err
	}
	body, err := b.NewRangeReader(ctx, key, offset, int64(len(p)), nil)
	if err != nil {
		return portable(err)
	}
	defer body.Close()
	if body.Size() < offset+int64(len(p)) {
		return ErrShort
	}
	_, err = io.ReadFull(body, p)
	return err
}

func (r reader) Stat(ctx context.Context, key string) (Object, error) {
	b, err := r.open()
	if err != nil {
		return Object{}, err
	}
	attributes, err := b.Attributes(ctx, key)
	if err != nil {
		return Object{}, portable(err)
	}
	return Object{Key: key, Size: attributes.Size, Modified: attributes.ModTime}, nil
}

func portable(err error) error {
	if gcerrors.Code(err) == gcerrors.NotFound {
		return fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return err
}
