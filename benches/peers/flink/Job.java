import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.functions.PatternProcessFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.util.Collector;

/** A pattern as a job on a cluster inside this process, timed without the cluster's start and shutdown. */
final class Job {
    private static final int WATERMARK_INTERVAL = 100;

    // Flink copies its functions, so they share these through the class.
    private static Harness.Tick[] events;
    private static long matches;
    private static volatile long begin;
    private static volatile long end;

    static Harness.Round run(Pattern<Harness.Tick, ?> pattern, Harness.Tick[] ticks) throws Exception {
        events = ticks;
        matches = 0;
        var environment = StreamExecutionEnvironment.createLocalEnvironment(1, configuration());
        var source = environment.addSource(new Source(), "memory", new TickType());
        // On one thread every key is local, so the source and the pattern chain with no shuffle or serialisation.
        var keyed = DataStreamUtils.reinterpretAsKeyedStream(source, Harness.Tick::key, Types.INT);
        CEP.pattern(keyed, pattern).inEventTime().process(new Counter(), Types.LONG).sinkTo(new DiscardingSink<>());
        environment.execute();
        return new Harness.Round(end - begin, matches);
    }

    private static Configuration configuration() {
        Configuration configuration = new Configuration();
        for (String address : List.of("rest.bind-address", "rest.address", "jobmanager.bind-host",
                "jobmanager.rpc.address", "taskmanager.bind-host", "taskmanager.host")) {
            configuration.setString(address, "127.0.0.1");
        }
        configuration.setString("rest.bind-port", "0");
        configuration.setString("state.backend.type", "hashmap");
        configuration.setString("pipeline.object-reuse", "true");
        configuration.setString("pipeline.generic-types", "false");
        return configuration;
    }

    private static final class Source implements SourceFunction<Harness.Tick> {
        @Override
        public void run(SourceContext<Harness.Tick> context) {
            begin = System.nanoTime();
            for (Harness.Tick tick : events) {
                context.collectWithTimestamp(tick, tick.seq());
                if (tick.seq() % WATERMARK_INTERVAL == 0) {
                    context.emitWatermark(new Watermark(tick.seq()));
                }
            }
        }

        @Override
        public void cancel() {}
    }

    private static final class Counter extends PatternProcessFunction<Harness.Tick, Long> {
        @Override
        public void processMatch(Map<String, List<Harness.Tick>> match, Context context, Collector<Long> out) {
            matches++;
        }

        @Override
        public void close() {
            end = System.nanoTime();
        }
    }
}
