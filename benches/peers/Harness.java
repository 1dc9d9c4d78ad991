import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;

/** What the Java engines share. Arguments: WORKLOAD EVENTS_FILE ROUNDS. Prints ns for each event, and the matches. */
public final class Harness {
    /** An event's sequence number is also its time in ms. */
    public record Tick(long seq, int key, int price, int kind) {}

    public record Round(long nanos, long matches) {}

    public interface Engine {
        Round run(Tick[] events) throws Exception;
    }

    public static void time(String[] arguments, Engine engine) throws Exception {
        Tick[] events = read(Path.of(arguments[1]));
        // Lets the JIT compiler do its work before any round counts.
        engine.run(Arrays.copyOf(events, events.length / 4));
        Round best = engine.run(events);
        for (int count = 1; count < Integer.parseInt(arguments[2]); count++) {
            Round round = engine.run(events);
            best = round.nanos < best.nanos ? round : best;
        }
        System.out.printf(Locale.ROOT, "%f %d%n", (double) best.nanos / events.length, best.matches);
        System.exit(0);
    }

    private static Tick[] read(Path file) throws IOException {
        IntBuffer fields = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
        Tick[] events = new Tick[fields.remaining() / 3];
        Arrays.setAll(events, seq -> new Tick(seq, fields.get(), fields.get(), fields.get()));
        return events;
    }
}
