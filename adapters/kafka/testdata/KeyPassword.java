import java.io.File;
import java.io.FileOutputStream;
import java.security.KeyStore;

/** Copies client.p12 to key-password.p12, with another password for its key. */
class KeyPassword {
    public static void main(String[] args) throws Exception {
        char[] password = "store-secret".toCharArray();
        KeyStore store = KeyStore.getInstance(new File("client.p12"), password);
        store.setKeyEntry("client", store.getKey("client", password), "key-secret".toCharArray(), store.getCertificateChain("client"));
        try (FileOutputStream out = new FileOutputStream("key-password.p12")) {
            store.store(out, password);
        }
    }
}
