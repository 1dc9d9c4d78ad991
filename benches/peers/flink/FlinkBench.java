import java.time.Duration;
import org.apache.flink.cep.nfa.aftermatch.AfterMatchSkipStrategy;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.cep.pattern.conditions.IterativeCondition;
import org.apache.flink.cep.pattern.conditions.IterativeCondition.Context;
import org.apache.flink.cep.pattern.conditions.SimpleCondition;

/** double_top and absent on Flink CEP 2.3, each in the setting where it runs fastest. */
public final class FlinkBench {
    public static void main(String[] arguments) throws Exception {
        Harness.time(arguments, switch (arguments[0]) {
            case "double_top" -> events -> Job.run(doubleTop(), events);
            case "absent" -> events -> BareNfa.run(absent(), events);
            default -> throw new IllegalArgumentException("no workload is named " + arguments[0]);
        });
    }

    private static Pattern<Harness.Tick, ?> doubleTop() {
        Move rise = (price, first, last) -> price > first && price >= last;
        Move drop = (price, first, last) -> price >= first && price < last;
        Move deep = (price, first, last) -> price < first && price < last;
        return Pattern.<Harness.Tick>begin("start", AfterMatchSkipStrategy.skipPastLastEvent())
            .next("rise1").where(after(rise, "rise1", "start")).oneOrMore().consecutive()
            .next("drop1").where(after(drop, "drop1", "rise1")).oneOrMore().consecutive()
            .next("rise2").where(after(rise, "rise2", "drop1")).oneOrMore().consecutive()
            .next("drop2").where(after(drop, "drop2", "rise2")).oneOrMore().consecutive().optional()
            .next("deep").where(after(deep, "drop2", "rise2"));
    }

    private static Pattern<Harness.Tick, ?> absent() {
        // Flink's window leaves out its last instant.
        return Pattern.<Harness.Tick>begin("ask").where(SimpleCondition.of(tick -> tick.kind() == 0))
            .notFollowedBy("answer").where(SimpleCondition.of(tick -> tick.kind() == 1))
            .within(Duration.ofMillis(4001));
    }

    private interface Move extends java.io.Serializable {
        boolean fits(int price, int first, int last);
    }

    /** Flink has no `Last(price)`: the run's last event is in `step` or, if that is still empty, in `stepBefore`. */
    private static IterativeCondition<Harness.Tick> after(Move move, String step, String stepBefore) {
        return new IterativeCondition<>() {
            @Override
            public boolean filter(Harness.Tick tick, Context<Harness.Tick> run) throws Exception {
                Harness.Tick last = lastOf(run, step);
                int lastPrice = (last == null ? lastOf(run, stepBefore) : last).price();
                // A fall or a rise rules most events out whatever the first price is, which saves looking it up.
                boolean mayFit = move.fits(tick.price(), Integer.MIN_VALUE, lastPrice)
                    || move.fits(tick.price(), Integer.MAX_VALUE, lastPrice);
                return mayFit && move.fits(tick.price(), lastOf(run, "start").price(), lastPrice);
            }
        };
    }

    private static Harness.Tick lastOf(Context<Harness.Tick> run, String step) throws Exception {
        Harness.Tick last = null;
        for (Harness.Tick tick : run.getEventsForPattern(step)) {
            last = tick;
        }
        return last;
    }
}
