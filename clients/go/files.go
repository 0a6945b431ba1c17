package toolbus

import (
	"context"
	"errors"
	"io"
	"mime"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"toolbus/clients/go/toolbusv1"
)

const pieceBytes = 512 * 1024

// FileDetails says what an upload is. Each field may be left empty.
type FileDetails struct {
	// MediaType defaults to what the extension of Name stands for.
	MediaType string
	Name      string
	// User is the end user whose file it is.
	User string
}

// Upload stores all that content gives, up to 25 MiB. If reading it fails, nothing is stored.
func (c *Client) Upload(ctx context.Context, content io.Reader, details FileDetails) (*toolbusv1.StoredFile, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.UploadFile(ctx)
	if err != nil {
		return nil, err
	}
	request := &toolbusv1.UploadFileRequest{MediaType: details.MediaType, Name: details.Name}
	if request.MediaType == "" {
		request.MediaType = mime.TypeByExtension(filepath.Ext(details.Name))
	}
	if details.User != "" {
		request.User = &details.User
	}
	for {
		// io.ReadFull would report a short last piece as it does a source that was cut off.
		if request.Data, err = io.ReadAll(io.LimitReader(content, pieceBytes)); err != nil {
			return nil, err
		}
		isLast := len(request.Data) < pieceBytes
		request.Last = &isLast
		// After a refusal Send gives io.EOF, and CloseAndRecv gives the reason.
		if err = stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if err != nil || isLast {
			response, err := stream.CloseAndRecv()
			return response.GetStoredFile(), err
		}
		request = &toolbusv1.UploadFileRequest{}
	}
}

// UploadPath stores the file at path. The name defaults to the path's last element.
func (c *Client) UploadPath(ctx context.Context, path string, details FileDetails) (*toolbusv1.StoredFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if details.Name == "" {
		details.Name = filepath.Base(path)
	}
	return c.Upload(ctx, file, details)
}

// Download writes a file's bytes to destination. After an error, what was written is not the whole file.
func (c *Client) Download(ctx context.Context, id string, destination io.Writer) (*toolbusv1.StoredFile, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.DownloadFile(ctx, &toolbusv1.DownloadFileRequest{Id: id})
	if err != nil {
		return nil, err
	}
	var file *toolbusv1.StoredFile
	for {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return file, nil
		}
		if err != nil {
			return nil, err
		}
		file = response.GetFileContent().GetFile()
		if _, err := destination.Write(response.GetFileContent().GetData()); err != nil {
			return nil, err
		}
	}
}

// TextPart is a text among the Parts of a turn or a message.
func TextPart(text string) *toolbusv1.InputPart {
	return &toolbusv1.InputPart{Type: "text", Text: proto.String(text)}
}

// FilePart is a stored file among the Parts of a turn or a message.
func FilePart(id string) *toolbusv1.InputPart {
	return &toolbusv1.InputPart{Type: "file", FileId: id}
}
