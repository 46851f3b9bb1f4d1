package fencepost.extension;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A configured plugin, or an object that it made, reached by reflection because each project picks
 * its own version. A parameter that this version lacks reads as empty.
 */
final class Mojo {
    private final Object target;

    Mojo(Object target) {
        this.target = target;
    }

    private Field field(String name) {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        return null;
    }

    private Object get(String name) throws IllegalAccessException {
        Field field = field(name);
        return field == null ? null : field.get(target);
    }

    void set(String name, Object value) throws IllegalAccessException {
        Field field = field(name);
        if (field != null) {
            field.set(target, value);
        }
    }

    String text(String name) throws IllegalAccessException {
        return Objects.toString(get(name), "");
    }

    List<String> texts(String name) throws IllegalAccessException {
        return textsOf(get(name));
    }

    Map<?, ?> map(String name) throws IllegalAccessException {
        Object value = get(name);
        return value == null ? new HashMap<>() : (Map<?, ?>) value;
    }

    static List<String> textsOf(Object value) {
        Object items = value instanceof Object[] ? Arrays.asList((Object[]) value) : value;
        List<String> texts = new ArrayList<>();
        if (items != null) {
            ((Collection<?>) items).stream().filter(Objects::nonNull).forEach(item -> texts.add(item.toString()));
        }
        return texts;
    }

    /** Calls the first of the methods named that this version has, with no arguments. */
    Object call(String... names) throws ReflectiveOperationException {
        for (String name : names) {
            for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
                for (Method method : type.getDeclaredMethods()) {
                    if (method.getName().equals(name) && method.getParameterCount() == (method.isVarArgs() ? 1 : 0)) {
                        method.setAccessible(true);
                        return method.isVarArgs()
                                ? method.invoke(target, Array.newInstance(method.getParameterTypes()[0].getComponentType(), 0))
                                : method.invoke(target);
                    }
                }
            }
        }
        throw new NoSuchMethodException(target.getClass().getName() + " has no " + names[0]);
    }

    boolean is(String simpleName) {
        return target.getClass().getSimpleName().equals(simpleName);
    }
}
