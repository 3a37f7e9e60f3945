package rig

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A Process is a program that can be started, ended and started again. Its fields
// may be changed while it is not running.
type Process struct {
	Name    string   // for messages
	Command []string // the program and its arguments
	Env     []string // later entries win
	Home    string   // its HOME and working folder

	Stdout, Stderr *Output

	t      T
	cmd    *exec.Cmd
	stdin  io.Writer
	exited chan struct{}
}

// NewProcess prepares a process in a new home. It does not start it.
func NewProcess(t T, name string, command ...string) *Process {
	t.Helper()
	return newProcessIn(t, TempDir(t), name, command)
}

func newProcessIn(t T, home, name string, command []string) *Process {
	p := &Process{Name: name, Command: command, Home: home, t: t}
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	p.Stdout, p.Stderr = &Output{owner: p}, &Output{owner: p}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%s wrote:\n%s\n%s logged:\n%s", p.Name, p.Stdout.tail(), p.Name, p.Stderr.tail())
		}
	})
	return p
}

// Beside prepares another process with the same home and environment.
func (p *Process) Beside(name string, command ...string) *Process {
	other := newProcessIn(p.t, p.Home, name, command)
	other.Env = append(other.Env, p.Env...)
	return other
}

// Start starts the process, or starts it again after it ended.
func (p *Process) Start() {
	p.t.Helper()
	cmd := p.prepare()
	cmd.Stdout, cmd.Stderr = p.Stdout, p.Stderr
	stdin, err := cmd.StdinPipe()
	Check(p.t, err)
	p.launch(cmd, stdin, nil)
}

func (p *Process) prepare() *exec.Cmd {
	p.t.Helper()
	if p.Running() {
		p.t.Fatalf("%s is already running", p.Name)
	}
	cmd := exec.Command(p.Command[0], p.Command[1:]...)
	cmd.Dir, cmd.Env = p.Home, p.Env
	// In a session of its own, its children can be ended with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.WaitDelay = 5 * time.Second // a child may hold the output open
	return cmd
}

// launch counts the process as ended only once drawn, unless it is nil, is closed.
func (p *Process) launch(cmd *exec.Cmd, stdin io.Writer, drawn <-chan struct{}) {
	p.t.Helper()
	Check(p.t, cmd.Start())
	exited := make(chan struct{})
	p.cmd, p.stdin, p.exited = cmd, stdin, exited
	go func() {
		_ = cmd.Wait()                                      // Wait reports the exit status
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // children that it left, if any
		if drawn != nil {
			<-drawn
		}
		close(exited)
	}()
}

// Running reports whether the process was started and has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// PID returns the id of the process that was last started.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Type sends a line to the process's standard input.
func (p *Process) Type(line string) {
	p.t.Helper()
	_, err := fmt.Fprintln(p.stdin, line)
	Check(p.t, err)
}

// Eventually is like the function, but fails at once if the process ends first.
func (p *Process) Eventually(what string, done func() bool) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprintf("%s (%s)", what, p.Name), func() bool {
		running := p.Running()
		if done() {
			return true
		}
		if !running {
			p.t.Fatalf("%s ended (%v) while waiting for %s", p.Name, p.cmd.ProcessState, what)
		}
		return false
	})
}

// Signal sends the process a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	Check(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to end and returns its exit status, or -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not end within %v", p.Name, Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM and waits. It fails unless the process then exits with status 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if p.Wait() != 0 {
		p.t.Fatalf("%s answered SIGTERM with %v", p.Name, p.cmd.ProcessState)
	}
}

// Kill ends the process and its children with SIGKILL, if it is running, and waits.
func (p *Process) Kill() {
	if p.Running() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // it may just have ended
		<-p.exited
	}
}

// Run starts the process and waits for it to end. It returns what it wrote to
// standard output, then to standard error, and its exit status.
func (p *Process) Run() (output string, status int) {
	p.t.Helper()
	p.Start()
	status = p.Wait()
	return p.Stdout.String() + p.Stderr.String(), status
}

// Succeed is Run for a process that must end well. It returns its standard output, trimmed.
func (p *Process) Succeed() string {
	p.t.Helper()
	if output, status := p.Run(); status != 0 {
		p.t.Fatalf("%.200q ended with %d: %s", p.Command, status, output)
	}
	return strings.TrimSpace(p.Stdout.String())
}
