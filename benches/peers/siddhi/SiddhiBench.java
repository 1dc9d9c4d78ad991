import io.siddhi.core.SiddhiAppRuntime;
import io.siddhi.core.SiddhiManager;
import io.siddhi.core.event.Event;
import io.siddhi.core.stream.input.InputHandler;
import io.siddhi.core.stream.output.StreamCallback;
import java.util.Arrays;
import org.apache.log4j.BasicConfigurator;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/** any_three on Siddhi 5.1.7: synchronous, on one thread, in event time. */
public final class SiddhiBench {
    // With a nested `every`, `within` alone lets through matches that are outside the window, so `c` checks it too.
    private static final String ANY_THREE = """
        @app:playback
        define stream S (seq long, key int, kind int);
        partition with (key of S) begin
            from every a=S[kind==0] -> every b=S[kind==1] -> every c=S[kind==2 and seq-a.seq<=8000]
            within 8000 milliseconds
            select a.key, a.seq insert into Out;
        end;
        """;

    private static final class Counter extends StreamCallback {
        long matches;

        @Override
        public void receive(Event[] events) {
            matches += events.length;
        }
    }

    public static void main(String[] arguments) throws Exception {
        BasicConfigurator.configure();
        Logger.getRootLogger().setLevel(Level.ERROR);
        Harness.time(arguments, SiddhiBench::run);
    }

    private static Harness.Round run(Harness.Tick[] ticks) throws InterruptedException {
        Event[] events = Arrays.stream(ticks)
            .map(tick -> new Event(tick.seq(), new Object[] {tick.seq(), tick.key(), tick.kind()}))
            .toArray(Event[]::new);
        SiddhiManager manager = new SiddhiManager();
        SiddhiAppRuntime runtime = manager.createSiddhiAppRuntime(ANY_THREE);
        Counter counter = new Counter();
        runtime.addCallback("Out", counter);
        InputHandler input = runtime.getInputHandler("S");
        runtime.start();
        // Keeps the moving of the events just made out of the timing.
        System.gc();

        long begin = System.nanoTime();
        for (Event event : events) {
            input.send(event);
        }
        long nanos = System.nanoTime() - begin;
        manager.shutdown();
        return new Harness.Round(nanos, counter.matches);
    }
}
