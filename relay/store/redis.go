package store

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const (
	// redisTimeout is the longest that a silent Redis holds anyone up.
	redisTimeout = 2 * time.Second
	scanPage     = 512
	// A log is read in pages that double, since most readers want only its end.
	firstTailPage = 64
	entryField    = "e"
)

// RedisOptions say where a [Redis] keeps its data.
type RedisOptions struct {
	URL    string
	Prefix string
	Expiry Expiry
}

// An Expiry says how long one channel's histories are kept after their last turn.
// Nothing else expires.
type Expiry struct {
	Channel string
	After   time.Duration // 0 for good
}

// of returns how long a conversation's history is kept, or 0 for good.
func (e Expiry) of(conversation string) time.Duration {
	if !strings.HasPrefix(conversation, e.Channel+"/") {
		return 0
	}
	return e.After
}

// Redis is a Backend that many processes can share. Under its prefix:
//
//	records:TABLE    a hash of the table's records
//	index:TABLE      a sorted set of their keys
//	log:TABLE:KEY    a stream
//
// A failure of Redis itself is a *RedisError.
type Redis struct {
	RedisOptions
	client *redis.Client
	locks  keyLocks // spare this process's writers from racing each other
}

// A RedisError means that Redis could not be reached, or refused. A write may
// have happened all the same.
type RedisError struct{ Cause error }

func (e *RedisError) Error() string { return "Redis: " + e.Cause.Error() }

func (e *RedisError) Unwrap() error { return e.Cause }

func fromRedis(err error) error {
	if err == nil || errors.Is(err, redis.Nil) {
		return nil
	}
	return &RedisError{err}
}

// The library would print each failed dial.
var quietRedis = sync.OnceFunc(logging.Disable)

// NewRedis returns a Redis, which connects when it is used.
func NewRedis(options RedisOptions) (*Redis, error) {
	quietRedis()
	settings, err := redisSettings(options.URL)
	if err != nil {
		return nil, err
	}
	return &Redis{RedisOptions: options, client: redis.NewClient(settings)}, nil
}

func redisSettings(url string) (*redis.Options, error) {
	settings, err := redis.ParseURL(url)
	if err != nil {
		return nil, errors.New("the address of Redis is not a redis:// URL") // err may quote a password
	}
	settings.DialTimeout, settings.ReadTimeout, settings.WriteTimeout, settings.PoolTimeout = redisTimeout, redisTimeout, redisTimeout, redisTimeout
	settings.MaxRetries, settings.DialerRetries = -1, 1 // a repeated append would be stored twice
	settings.Protocol, settings.DisableIdentity = 2, true
	return settings, nil
}

// Close implements [Backend].
func (r *Redis) Close() error { return r.client.Close() }

func (r *Redis) records(table Table) string { return r.Prefix + ":records:" + string(table) }

func (r *Redis) index(table Table) string { return r.Prefix + ":index:" + string(table) }

func (r *Redis) log(table Table, key string) string {
	return r.Prefix + ":log:" + string(table) + ":" + key
}

// probe checks that Redis takes writes, which a replica or a full one does not.
func (r *Redis) probe(ctx context.Context) error {
	if err := r.client.Set(ctx, r.Prefix+":probe", "", time.Millisecond).Err(); err != nil {
		return fromRedis(err)
	}
	return CheckFormat(ctx, r)
}

// Get implements [Backend].
func (r *Redis) Get(ctx context.Context, table Table, key string) ([]byte, error) {
	value, err := r.client.HGet(ctx, r.records(table), key).Result()
	if err != nil {
		return nil, fromRedis(err)
	}
	return []byte(value), nil
}

// Scan implements [Backend].
func (r *Redis) Scan(ctx context.Context, table Table, prefix string, visit func(string, []byte) error) error {
	// No UTF-8 text holds the byte 0xff.
	page := redis.ZRangeArgs{Key: r.index(table), ByLex: true, Start: "[" + prefix, Stop: "(" + prefix + "\xff", Count: scanPage}
	for {
		keys, err := r.client.ZRangeArgs(ctx, page).Result()
		if err != nil || len(keys) == 0 {
			return fromRedis(err)
		}
		values, err := r.client.HMGet(ctx, r.records(table), keys...).Result()
		if err != nil {
			return fromRedis(err)
		}
		for i, value := range values {
			if text, stillThere := value.(string); stillThere {
				if err := visit(keys[i], []byte(text)); err != nil {
					return err
				}
			}
		}
		if len(keys) < scanPage {
			return nil
		}
		page.Start = "(" + keys[len(keys)-1]
	}
}

// swap replaces a record if it is still as it was read. Its arguments are the
// key, then for the old and the new record whether there is one, and its value.
var swap = redis.NewScript(`
if redis.call('HGET', KEYS[1], ARGV[1]) ~= (ARGV[2] == '1' and ARGV[3]) then
	return 0
elseif ARGV[4] == '1' then
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[5])
	redis.call('ZADD', KEYS[2], 0, ARGV[1])
else
	redis.call('HDEL', KEYS[1], ARGV[1])
	redis.call('ZREM', KEYS[2], ARGV[1])
end
return 1`)

// Update implements [Backend]. It starts again when another process was first.
func (r *Redis) Update(ctx context.Context, table Table, key string, change func([]byte) ([]byte, error)) error {
	defer r.locks.lock(key)()
	for {
		old, err := r.Get(ctx, table, key)
		if err != nil {
			return err
		}
		was := string(old) // change may write into old
		value, err := change(old)
		if err != nil {
			return err
		}
		swapped, err := swap.Run(ctx, r.client, []string{r.records(table), r.index(table)}, key, old != nil, was, value != nil, value).Bool()
		if swapped || err != nil {
			return fromRedis(err)
		}
	}
}

// Append implements [Backend].
func (r *Redis) Append(ctx context.Context, table Table, key string, entry []byte, keep int) error {
	return r.appendAll(ctx, table, key, [][]byte{entry}, keep)
}

// appendAll adds all the entries or none. A keep of 0 drops nothing.
func (r *Redis) appendAll(ctx context.Context, table Table, key string, entries [][]byte, keep int) error {
	log := r.log(table, key)
	_, err := r.client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		for _, entry := range entries {
			tx.XAdd(ctx, &redis.XAddArgs{Stream: log, MaxLen: int64(keep), Values: []any{entryField, entry}})
		}
		if ttl := r.Expiry.of(key); table == history && ttl > 0 {
			tx.Expire(ctx, log, ttl)
		} else {
			tx.Persist(ctx, log) // the setting may have changed
		}
		return nil
	})
	return fromRedis(err)
}

// Tail implements [Backend].
func (r *Redis) Tail(ctx context.Context, table Table, key string, visit func([]byte) bool) error {
	for from, size := "+", firstTailPage; ; size *= 2 {
		page, err := r.client.XRevRangeN(ctx, r.log(table, key), from, "-", int64(size)).Result()
		for _, message := range page {
			if entry, _ := message.Values[entryField].(string); !visit([]byte(entry)) {
				return nil
			}
		}
		if len(page) < size {
			return fromRedis(err)
		}
		from = "(" + page[size-1].ID
	}
}

// Drop implements [Backend].
func (r *Redis) Drop(ctx context.Context, table Table, key string) error {
	return fromRedis(r.client.Del(ctx, r.log(table, key)).Err())
}
