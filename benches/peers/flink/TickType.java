import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Tells Flink that events are immutable, so that it never copies one. */
public final class TickType extends TypeInformation<Harness.Tick> {
    @Override public boolean isBasicType() { return false; }
    @Override public boolean isTupleType() { return false; }
    @Override public boolean isKeyType() { return false; }
    @Override public int getArity() { return 1; }
    @Override public int getTotalFields() { return 1; }
    @Override public Class<Harness.Tick> getTypeClass() { return Harness.Tick.class; }
    @Override public TypeSerializer<Harness.Tick> createSerializer(SerializerConfig config) { return new Serializer(); }
    @Override public String toString() { return "Tick"; }
    @Override public boolean equals(Object other) { return other instanceof TickType; }
    @Override public boolean canEqual(Object other) { return other instanceof TickType; }
    @Override public int hashCode() { return 1; }

    public static final class Serializer extends TypeSerializerSingleton<Harness.Tick> {
        @Override public boolean isImmutableType() { return true; }
        @Override public Harness.Tick createInstance() { return new Harness.Tick(0, 0, 0, 0); }
        @Override public Harness.Tick copy(Harness.Tick tick) { return tick; }
        @Override public Harness.Tick copy(Harness.Tick tick, Harness.Tick reuse) { return tick; }
        @Override public int getLength() { return Long.BYTES + 3 * Integer.BYTES; }
        @Override public TypeSerializerSnapshot<Harness.Tick> snapshotConfiguration() { return new Snapshot(); }

        @Override
        public void serialize(Harness.Tick tick, DataOutputView out) throws IOException {
            out.writeLong(tick.seq());
            out.writeInt(tick.key());
            out.writeInt(tick.price());
            out.writeInt(tick.kind());
        }

        @Override
        public Harness.Tick deserialize(DataInputView in) throws IOException {
            return new Harness.Tick(in.readLong(), in.readInt(), in.readInt(), in.readInt());
        }

        @Override
        public Harness.Tick deserialize(Harness.Tick reuse, DataInputView in) throws IOException {
            return deserialize(in);
        }

        @Override
        public void copy(DataInputView in, DataOutputView out) throws IOException {
            out.write(in, getLength());
        }
    }

    public static final class Snapshot extends SimpleTypeSerializerSnapshot<Harness.Tick> {
        public Snapshot() {
            super(Serializer::new);
        }
    }
}
