package chat

// ShrinkLoad leaves room for n short messages.
func (d *Door) ShrinkLoad(n int64) { d.load.room.TryAcquire(maxLoadBytes - n*weigh(200)) }
