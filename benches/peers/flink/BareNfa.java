import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.apache.flink.api.common.state.KeyedStateStore;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.cep.nfa.NFA;
import org.apache.flink.cep.nfa.NFAState;
import org.apache.flink.cep.nfa.compiler.NFACompiler;
import org.apache.flink.cep.nfa.sharedbuffer.SharedBuffer;
import org.apache.flink.cep.pattern.Pattern;

/** What Flink's CEP operator does for each event, without its timers, its reordering or its state backend. */
final class BareNfa {
    private static final int KEYS = 400;

    private static int currentKey;

    static Harness.Round run(Pattern<Harness.Tick, ?> pattern, Harness.Tick[] events) throws Exception {
        var skip = pattern.getAfterMatchSkipStrategy();
        NFA<Harness.Tick> nfa = NFACompiler.compileFactory(pattern, false).createNFA();
        var store = (KeyedStateStore) Proxy.newProxyInstance(BareNfa.class.getClassLoader(),
            new Class<?>[] {KeyedStateStore.class}, (proxy, method, arguments) -> new PlainMap<>());
        var buffer = new SharedBuffer<>(store, new TickType.Serializer());
        NFAState[] states = new NFAState[KEYS];
        Arrays.setAll(states, key -> nfa.createInitialNFAState());

        long matches = 0;
        long begin = System.nanoTime();
        for (Harness.Tick tick : events) {
            currentKey = tick.key();
            try (var access = buffer.getAccessor()) {
                matches += nfa.advanceTime(access, states[currentKey], tick.seq(), skip).f0.size();
                matches += nfa.process(access, states[currentKey], tick, tick.seq(), skip, () -> 0L).size();
            }
        }
        // Without timers, a key learns the time only from its own events.
        for (currentKey = 0; currentKey < KEYS; currentKey++) {
            try (var access = buffer.getAccessor()) {
                matches += nfa.advanceTime(access, states[currentKey], events.length - 1, skip).f0.size();
            }
        }
        long nanos = System.nanoTime() - begin;
        buffer.releaseCacheStatisticsTimer();
        return new Harness.Round(nanos, matches);
    }

    /** Keyed state as one plain map for each key. */
    private static final class PlainMap<K, V> implements MapState<K, V> {
        @SuppressWarnings("unchecked")
        private final HashMap<K, V>[] byKey = new HashMap[KEYS];

        PlainMap() {
            Arrays.setAll(byKey, key -> new HashMap<>());
        }

        @Override public V get(K key) { return byKey[currentKey].get(key); }
        @Override public void put(K key, V value) { byKey[currentKey].put(key, value); }
        @Override public void putAll(Map<K, V> other) { byKey[currentKey].putAll(other); }
        @Override public void remove(K key) { byKey[currentKey].remove(key); }
        @Override public boolean contains(K key) { return byKey[currentKey].containsKey(key); }
        @Override public Iterable<Map.Entry<K, V>> entries() { return byKey[currentKey].entrySet(); }
        @Override public Iterable<K> keys() { return byKey[currentKey].keySet(); }
        @Override public Iterable<V> values() { return byKey[currentKey].values(); }
        @Override public Iterator<Map.Entry<K, V>> iterator() { return entries().iterator(); }
        @Override public boolean isEmpty() { return byKey[currentKey].isEmpty(); }
        @Override public void clear() { byKey[currentKey].clear(); }
    }
}
