package knightsweep;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Calls one method of a compiled file for each request, and times the call. `call.rs` describes the exchange. Without
 * a METHOD, it runs the file's `main`.
 *
 * <p>usage: Driver FOLDER [METHOD CLASS]
 */
public final class Driver {
    private static final long STACK_BYTES = 512L << 20;

    /** The pair that online judges provide. */
    public static final class Pair<K, V> extends AbstractMap.SimpleImmutableEntry<K, V> {
        private static final long serialVersionUID = 1;

        public Pair(K key, V value) {
            super(key, value);
        }
    }

    private final Path folder;
    private final List<String> classNames = new ArrayList<>();

    private Driver(Path folder) throws Exception {
        this.folder = folder;
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.toArray(Path[]::new)) {
                String name = folder.relativize(file).toString().replace(java.io.File.separatorChar, '.');
                if (name.endsWith(".class") && !name.startsWith("knightsweep.")) {
                    classNames.add(name.substring(0, name.length() - ".class".length()));
                }
            }
        }
        classNames.sort(Comparator.comparing((String name) -> !name.endsWith("Solution")).thenComparing(name -> name));
    }

    public static void main(String[] arguments) throws Throwable {
        Driver driver = new Driver(Path.of(arguments[0]));
        if (arguments.length > 1) {
            new Thread(null, () -> driver.serve(arguments[1], arguments[2]), "call", STACK_BYTES).start();
            return;
        }
        Method main = driver.find(Driver.class.getClassLoader(), "main", "", 1);
        if (main == null) {
            throw new NoSuchMethodError("the file has no main method; to time another method, give `call`");
        }
        try {
            main.invoke(null, (Object) new String[0]);
        } catch (InvocationTargetException error) {
            throw error.getCause();
        }
    }

    private void serve(String name, String owner) {
        // The file gets an empty stdin, and prints to stderr, so that it cannot disturb the exchange.
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        PrintStream replies = System.out;
        PrintStream printed = new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.err)));
        System.setIn(InputStream.nullInputStream());
        System.setOut(printed);
        requests.lines().forEach(request -> {
            String reply = answer(request.split(" "), name, owner, replies);
            printed.flush();
            replies.println(reply);
            replies.flush();
        });
    }

    private String answer(String[] words, String name, String owner, PrintStream replies) {
        // A new loader gives the classes new static fields.
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, ClassLoader.getPlatformClassLoader())) {
            Object[] values = new Object[words.length - 2];
            Method method = find(loader, name, owner, values.length);
            if (method == null) {
                return failure("not built: the file has no method " + name + " with " + values.length + " parameters");
            }
            for (int index = 0; index < values.length; index++) {
                values[index] = argument(words[index + 2], method.getParameterTypes()[index]);
            }
            Object object = receiver(method, loader);
            replies.println("calling");
            replies.flush();
            long began = System.nanoTime();
            Object returned = method.invoke(object, values);
            long elapsed = Math.max(System.nanoTime() - began, 1);
            return "{\"status\":\"solved\",\"returned\":" + json(returned) + ",\"elapsed_ns\":" + elapsed + "}";
        } catch (InvocationTargetException | ExceptionInInitializerError error) {
            return failure(describe(error.getCause()));
        } catch (Exception | LinkageError error) {
            return failure(error.toString());
        }
    }

    /** Finds the method, a public one if there are several. It looks at every class, so that none is loaded on the clock. */
    private Method find(ClassLoader loader, String name, String owner, int parameters) throws ClassNotFoundException {
        Method found = null;
        for (String className : classNames) {
            Class<?> type = Class.forName(className, false, loader);
            for (Method method : type.getDeclaredMethods()) {
                boolean fits = method.getName().equals(name) && method.getParameterCount() == parameters;
                boolean isBetter = found == null || isPublic(method) && !isPublic(found);
                if (fits && isBetter && (owner.isEmpty() || owner.equals(type.getSimpleName()))) {
                    found = method;
                    found.setAccessible(true);
                }
            }
        }
        return found;
    }

    private static boolean isPublic(Method method) {
        return Modifier.isPublic(method.getModifiers());
    }

    /** Initialises the method's class, and makes an object of it unless the method is static. */
    private static Object receiver(Method method, ClassLoader loader) throws ReflectiveOperationException {
        Class<?> type = Class.forName(method.getDeclaringClass().getName(), true, loader);
        if (Modifier.isStatic(method.getModifiers())) {
            return null;
        }
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    private static Object argument(String word, Class<?> type) {
        try {
            switch (type.getSimpleName()) {
                case "String": return word;
                case "byte": case "Byte": return Byte.valueOf(word);
                case "short": case "Short": return Short.valueOf(word);
                case "int": case "Integer": return Integer.valueOf(word);
                case "long": case "Long": return Long.valueOf(word);
                case "float": case "Float": return Float.valueOf(word);
                case "double": case "Double": return Double.valueOf(word);
                case "boolean": case "Boolean": return Double.parseDouble(word) != 0;
                case "BigInteger": return new BigInteger(word);
                default: throw new NumberFormatException();
            }
        } catch (NumberFormatException error) {
            throw new IllegalArgumentException(word + " does not fit a parameter of type " + type.getSimpleName());
        }
    }

    private static String describe(Throwable error) {
        Optional<StackTraceElement> own = Stream.of(error.getStackTrace()).filter(at -> at.getModuleName() == null).findFirst();
        return error + own.map(at -> " (line " + at.getLineNumber() + ")").orElse("");
    }

    private static String failure(String detail) {
        return "{\"status\":\"error\",\"detail\":" + quoted(detail) + "}";
    }

    private static String quoted(Object text) {
        StringBuilder quoted = new StringBuilder("\"");
        for (char letter : text.toString().toCharArray()) {
            boolean isPlain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
            quoted.append(isPlain ? String.valueOf(letter) : String.format("\\u%04x", (int) letter));
        }
        return quoted.append('"').toString();
    }

    private static String json(Object value) throws IllegalAccessException {
        if (value == null || value instanceof Boolean || value instanceof BigInteger || value instanceof BigDecimal) {
            return String.valueOf(value);
        } else if (value instanceof Number && Double.isFinite(((Number) value).doubleValue())) {
            return value.toString();
        } else if (value instanceof Number || value instanceof CharSequence) {
            return quoted(value);
        } else if (value instanceof Optional) {
            return json(((Optional<?>) value).orElse(null));
        } else if (value instanceof Map.Entry) {
            return json(List.of(((Map.Entry<?, ?>) value).getKey(), ((Map.Entry<?, ?>) value).getValue()));
        }
        StringJoiner items = new StringJoiner(",");
        if (value instanceof Iterable) {
            for (Object item : (Iterable<?>) value) {
                items.add(json(item));
            }
        } else if (value.getClass().isArray()) {
            for (int index = 0; index < Array.getLength(value); index++) {
                items.add(json(Array.get(value, index)));
            }
        } else {
            // Any other object is taken for a square, whose numbers are its coordinates.
            for (Field field : value.getClass().getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible() && field.get(value) instanceof Number) {
                    items.add(quoted(field.getName()) + ":" + field.get(value));
                }
            }
            return "{" + items + "}";
        }
        return "[" + items + "]";
    }
}
