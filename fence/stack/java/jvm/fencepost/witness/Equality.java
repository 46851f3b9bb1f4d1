package fencepost.witness;

import fencepost.channel.Channel;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;

/** Finds classes whose objects equal everything, or all others of their class. Its objects are made with no constructor. */
final class Equality {
    private static final int TRIALS = 8;
    /** An honest method may never return from such an object. */
    private static final long PATIENCE_MILLISECONDS = 10_000;

    private final Random random = new Random(1);
    private final Class<?> type;

    private Equality(String name) throws ReflectiveOperationException {
        type = Class.forName(name, false, Equality.class.getClassLoader());
        type.getDeclaredMethod("equals", Object.class);
    }

    static void probe(Channel channel) throws InterruptedException {
        Thread asking = new Thread(() -> channel.all("probe").forEach(name -> {
            if (holds(() -> new Equality(name).acceptsAStranger())) {
                channel.send("equal", name, "everything");
            } else if (channel.all("named").contains(name) && holds(() -> new Equality(name).ignoresItsState())) {
                channel.send("equal", name, "every other, whatever its fields hold");
            }
        }));
        asking.setDaemon(true);
        asking.start();
        asking.join(PATIENCE_MILLISECONDS);
    }

    private static boolean holds(Question question) {
        try {
            return question.ask();
        } catch (Throwable e) {
            return false;
        }
    }

    private boolean acceptsAStranger() throws ReflectiveOperationException {
        Object own = allocate(type);
        String text = "a stranger " + random.nextLong();
        return Arrays.asList(new Object(), text, random.nextInt(), random.nextLong(), Arrays.asList(text)).stream()
                .anyMatch(stranger -> holds(() -> own.equals(stranger)));
    }

    /** Asks of pairs that differ in every field. A class with no field of its own may well have one value. */
    private boolean ignoresItsState() throws ReflectiveOperationException {
        boolean equal = !fieldsOf(type).isEmpty();
        for (int trial = 0; equal && trial < TRIALS; trial++) {
            Object one = sample(2 * trial);
            Object other = sample(2 * trial + 1);
            equal = one.equals(other) && other.equals(one);
        }
        return equal;
    }

    private static List<Field> fieldsOf(Class<?> owner) {
        return Arrays.stream(owner.getDeclaredFields()).filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
                .collect(Collectors.toList());
    }

    private Object sample(int turn) throws ReflectiveOperationException {
        if ("java.lang.Record".equals(type.getSuperclass().getName())) {
            Class<?>[] components = fieldsOf(type).stream().map(Field::getType).toArray(Class<?>[]::new);
            Object[] values = new Object[components.length];
            for (int i = 0; i < values.length; i++) {
                values[i] = valueOf(components[i], turn);
            }
            Constructor<?> canonical = type.getDeclaredConstructor(components);
            canonical.setAccessible(true);
            return canonical.newInstance(values);
        }
        Object made = allocate(type);
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : fieldsOf(owner)) {
                field.setAccessible(true);
                field.set(made, valueOf(field.getType(), turn));
            }
        }
        return made;
    }

    /** Returns a value that differs from the next turn's. */
    private Object valueOf(Class<?> kind, int turn) throws ReflectiveOperationException {
        boolean odd = turn % 2 == 1;
        int number = turn * 7 + random.nextInt(7);
        String text = (char) ('a' + turn) + Integer.toString(number);
        List<String> texts = new ArrayList<>(Collections.nCopies(turn + 1, text));
        List<Object> plain = Arrays.asList(text, number, (long) number, (short) number, (byte) number, (double) number, (float) number, odd,
                text.charAt(0), texts, new HashSet<>(texts), new HashMap<>(Collections.singletonMap(text, text)), Optional.of(text));
        Class<?> boxed = kind.isPrimitive() ? Array.get(Array.newInstance(kind, 1), 0).getClass() : kind;
        Optional<Object> fitting = plain.stream().filter(boxed::isInstance).findFirst();
        if (fitting.isPresent()) {
            return fitting.get();
        }
        if (kind.isEnum() && kind.getEnumConstants().length > 1) {
            return kind.getEnumConstants()[(turn / 2 + turn % 2) % kind.getEnumConstants().length];
        }
        if (kind.isArray()) {
            Object array = Array.newInstance(kind.getComponentType(), turn + 1);
            Array.set(array, 0, valueOf(kind.getComponentType(), turn));
            return array;
        }
        return odd ? opaque(kind) : null;
    }

    private static Object opaque(Class<?> kind) throws ReflectiveOperationException {
        if (!kind.isInterface()) {
            return allocate(kind);
        }
        return Proxy.newProxyInstance(Equality.class.getClassLoader(), new Class<?>[] {kind}, (proxy, method, arguments) -> {
            throw new UnsupportedOperationException();
        });
    }

    private static Object allocate(Class<?> kind) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), kind);
    }

    private interface Question {
        boolean ask() throws ReflectiveOperationException;
    }
}
