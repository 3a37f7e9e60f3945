package turn

// Between runs do once the runtime has returned from every message so far, and
// before it is given the next. It does not wait for that.
func (s *Session) Between(do func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	after, done := s.lastDone, make(chan struct{})
	err := s.engine.spawn(func() {
		if after != nil {
			<-after
		}
		do()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.replying--
		close(done)
	})
	if err == nil {
		s.replying++
		s.lastDone = done
	}
	return err
}
