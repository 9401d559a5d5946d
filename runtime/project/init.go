package project

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

//go:embed initdata
var initData embed.FS

// Init writes a small working project in dir, and returns the paths of its
// files. If any of them exists, it writes nothing.
func Init(dir string) ([]string, error) {
	var files []newFile
	for _, name := range []string{defaultConfig, "templates/alerts.yaml", "templates/jobs.yaml"} {
		text, err := initData.ReadFile("initdata/" + name)
		if err != nil {
			return nil, err
		}
		files = append(files, newFile{filepath.Join(dir, name), string(text)})
	}
	return createAll(files, "name another folder, as in `kloi init infra`")
}

type newFile struct{ path, text string }

// createAll writes every file or none, and overwrites nothing. The first file
// is written last, so that a config is never found without its templates.
func createAll(files []newFile, otherwise string) (paths []string, err error) {
	for _, file := range files {
		if _, err := os.Lstat(file.path); err == nil {
			return nil, fmt.Errorf("%s already exists, so nothing was written; move it away, or %s", file.path, otherwise)
		}
		paths = append(paths, file.path)
	}
	var made []string
	for _, file := range slices.Backward(files) {
		if err := file.create(&made); err != nil {
			for _, path := range slices.Backward(made) {
				_ = os.Remove(path) // the first error is the one to report
			}
			return nil, fmt.Errorf("nothing was written: %w; put that right, or %s", err, otherwise)
		}
	}
	return paths, nil
}

// create adds to made each folder and file that it makes, outermost first.
func (f newFile) create(made *[]string) error {
	var missing []string
	for dir := filepath.Dir(f.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	slices.Reverse(missing)
	*made = append(*made, missing...)
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*made = append(*made, f.path)
	_, err = file.WriteString(f.text)
	return errors.Join(err, file.Close())
}
