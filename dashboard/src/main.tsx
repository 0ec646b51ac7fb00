import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { adoptLinkedToken } from "./api/token";
import { App } from "./shell/App";
import { applyTheme, savedTheme } from "./shell/theme";
import "./styles/index.css";

applyTheme(savedTheme());
adoptLinkedToken();
addEventListener("hashchange", adoptLinkedToken);

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
